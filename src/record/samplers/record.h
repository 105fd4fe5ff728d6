/* SPDX-License-Identifier: MIT */
/* The records that the kernel writes for our events, and how to take a sample apart. */
#ifndef MC_RECORD_SAMPLERS_RECORD_H
#define MC_RECORD_SAMPLERS_RECORD_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "unwind/sample.h"

/* Every event asks for these, so that each record's time is at a known place. */
#define MC_SAMPLE_BASICS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define MC_SAMPLE_TIME_OFFSET 24

/* PERF_SAMPLE_DATA_PAGE_SIZE, which headers before Linux 5.11 lack. */
#define MC_SAMPLE_PAGE_SIZE (1U << 22)

struct mc_mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t address, size, offset;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	uint32_t protection, flags;
	char path[];
};

struct mc_comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

/* A fork or an exit. */
struct mc_task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct mc_lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

/* The start or the end of a pause that the kernel imposes on one thread's event. */
struct mc_throttle_record {
	struct perf_event_header header;
	uint64_t time_ns, id, stream_id;
};

/* What the event didn't ask for, or the kernel couldn't give, is zero. */
struct mc_sample {
	pid_t pid;
	pid_t tid;
	uint64_t time_ns;
	uint64_t ip;
	uint64_t address;
	uint64_t page_size;
	const uint64_t *chain;
	size_t chain_length;
	struct mc_stack_sample user; /* no registers if its word size isn't ours */
};

/* The sample points into the record. */
void mc_sample_parse(struct mc_sample *sample, const struct perf_event_header *record,
		     const struct perf_event_attr *attr);

#endif /* MC_RECORD_SAMPLERS_RECORD_H */
