/* SPDX-License-Identifier: MIT */
/* The buffer through which the kernel delivers one perf event's records. */
#ifndef MC_RECORD_SAMPLERS_RING_H
#define MC_RECORD_SAMPLERS_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A record's size is a 16-bit number. */
#define MC_RING_MAX_RECORD 65536

struct mc_ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size; /* a power of two */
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

/* The oldest record, or NULL. Only its header is sure to be in one piece. */
const struct perf_event_header *mc_ring_peek(const struct mc_ring *ring);

/* A word of the oldest record. */
uint64_t mc_ring_word(const struct mc_ring *ring, size_t offset);

/* The oldest record in one piece: it is copied to spare if it wraps around the end. */
const struct perf_event_header *mc_ring_record(const struct mc_ring *ring, void *spare);

/* Gives the oldest record's room back to the kernel. */
void mc_ring_consume(struct mc_ring *ring);

#endif /* MC_RECORD_SAMPLERS_RING_H */
