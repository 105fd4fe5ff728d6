/* SPDX-License-Identifier: MIT */
/* Activity over time in a fixed number of buckets, which widen as the span grows. */
#ifndef MC_MODEL_TIMELINE_H
#define MC_MODEL_TIMELINE_H

#include <stdint.h>

#include <memcaller/events.h>

#define MC_TIMELINE_BUCKETS 256

struct mc_bucket {
	uint64_t calls[MEMCALLER_KIND_COUNT];
	uint64_t bytes[MEMCALLER_KIND_COUNT];
	int64_t heap_change;
	uint64_t heap_bytes; /* live in all processes at the bucket's end */
};

/* Bucket N starts at start_ns + N * width_ns, in nanoseconds since the epoch. Start at 0. */
struct mc_timeline {
	int64_t start_ns;
	int64_t width_ns;
	unsigned int length;
	struct mc_bucket buckets[MC_TIMELINE_BUCKETS];
};

/* Times must not be negative. The pointer holds until the next call. */
struct mc_bucket *mc_timeline_at(struct mc_timeline *timeline, int64_t time_ns);

/* Shares out calls and bytes evenly over a stretch of time. */
void mc_timeline_spread(struct mc_timeline *timeline, int64_t from_ns, int64_t to_ns,
			const struct mc_bucket *amounts);

/* Sets each bucket's heap_bytes from the changes. */
void mc_timeline_sum_heap(struct mc_timeline *timeline);

#endif /* MC_MODEL_TIMELINE_H */
