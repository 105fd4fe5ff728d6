/* SPDX-License-Identifier: MIT */
/* The perf events that follow a program with its threads and children, read in time order. */
#ifndef MC_RECORD_SAMPLERS_EVENTS_H
#define MC_RECORD_SAMPLERS_EVENTS_H

#include <glib.h>

#include "common/perf/record.h"

#define MC_SPARSE_STACK_PERIOD 61

/*
 * A stream is one event on each CPU. Small records count the faults and large ones carry their
 * stacks, in separate rings, so that a flood of stacks loses no count. The kernel delivers a fault
 * to the newest event first: a stack comes just before the record that counts its fault.
 */
enum mc_stream {
	MC_STREAM_MAJOR_FAULTS, /* also forks, execs, exits and mappings of code */
	MC_STREAM_MINOR_FAULTS,
	MC_STREAM_DENSE_STACKS, /* of every minor fault, while it is enabled */
	MC_STREAM_SPARSE_STACKS,
	MC_STREAM_MAJOR_STACKS, /* delivered as sparse stacks */
	MC_STREAM_KERNEL,
	MC_STREAM_COUNT
};

struct mc_events {
	int epoll;	 /* becomes readable when a ring is filling */
	bool registers;	 /* false on a CPU or a kernel whose samples have none, and so no stacks */
	GArray *sources; /* one for each event, which every new thread or process inherits */

	pid_t pid;
	bool faults;
	bool kernel;
	unsigned int halvings;
	int64_t time_offset_ns; /* the kernel stamps records with no regard to time namespaces */
	struct perf_event_attr attrs[MC_STREAM_COUNT];
	struct mc_perf_event layouts[MC_STREAM_COUNT];
	GArray *cpus;
	GPtrArray *ready;
};

typedef void (*mc_event_fn)(void *context, enum mc_stream stream,
			    const struct mc_perf_record *record);

/*
 * The events start at the process's next exec. Returns NULL with errno set if it fails: ENOBUFS
 * if even the smallest rings are over the locked-memory limit.
 */
struct mc_events *mc_events_open(pid_t pid, bool faults, bool kernel);
void mc_events_close(struct mc_events *events);

/* False if the stream wasn't asked for, or is of stacks that can't be had. */
bool mc_events_has(const struct mc_events *events, enum mc_stream stream);

/* Delivers the records up to a time, which must have passed unless no more can come. */
void mc_events_read(struct mc_events *events, uint64_t until_ns, mc_event_fn deliver,
		    void *context);

void mc_events_enable(struct mc_events *events, enum mc_stream stream, bool enabled);

/* Ends a stream, so that new threads no longer inherit it. Its unread records are dropped. */
void mc_events_drop(struct mc_events *events, enum mc_stream stream);

/* Whether a CPU that has no events has come online. */
bool mc_events_miss_a_cpu(const struct mc_events *events);

struct mc_stream_totals {
	uint64_t count;	     /* the kernel's own, which no full ring affects */
	uint64_t lost;	     /* records that found their ring full */
	bool lost_uncounted; /* and perhaps more, which a kernel before 6.0 doesn't tell */
};

struct mc_stream_totals mc_events_totals(const struct mc_events *events, enum mc_stream stream);

/* The time between two samples of the kernel. */
uint64_t mc_kernel_period_ns(void);

/* A number from /proc/sys/kernel. */
long mc_perf_setting(const char *name, long fallback);

/* The buffer through which the kernel delivers one perf event's records. */
struct mc_ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;	/* a power of two */
	uint8_t *spare; /* for a record that wraps around the end */
	/* The kernel's positions wrap with its word size, so only their low bits are used. */
	uint32_t head;
	uint32_t tail;
	uint32_t published_tail;
};

/* Sets errno if it fails. */
bool mc_ring_map(struct mc_ring *ring, int fd, size_t size);
void mc_ring_unmap(struct mc_ring *ring);

/* Makes the records written so far readable. */
void mc_ring_refresh(struct mc_ring *ring);

/* Gives the oldest record, if there is one. */
bool mc_ring_peek(struct mc_ring *ring, struct mc_perf_record *record);

/* Gives the oldest record's room back to the kernel. */
void mc_ring_consume(struct mc_ring *ring);

#endif /* MC_RECORD_SAMPLERS_EVENTS_H */
