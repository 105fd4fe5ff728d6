/* SPDX-License-Identifier: MIT */
/* The buffer through which the kernel delivers one perf event's records. */
#ifndef MC_RECORD_SAMPLERS_RING_H
#define MC_RECORD_SAMPLERS_RING_H

#include "common/perf/record.h"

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

#endif /* MC_RECORD_SAMPLERS_RING_H */
