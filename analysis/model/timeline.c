// SPDX-License-Identifier: MIT
#include "model/profile.h"

/* Widths are powers of two and buckets are aligned, so a bucket never has to be split. */
#define FIRST_WIDTH_NS (1 << 14)

static void add_bucket(struct mc_bucket *total, const struct mc_bucket *more)
{
	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		total->bytes[kind] = mc_saturating_add(total->bytes[kind], more->bytes[kind]);
	total->heap_change = (uint64_t)total->heap_change + more->heap_change;
}

static void cover(struct mc_timeline *timeline, int64_t time_ns)
{
	g_autofree struct mc_timeline *old = g_memdup2(timeline, sizeof(*timeline));
	int64_t first = time_ns, last = time_ns, width = MAX(old->width_ns, FIRST_WIDTH_NS);

	if (old->length) {
		first = MIN(first, old->start_ns);
		last = MAX(last, old->start_ns + (old->length - 1) * old->width_ns);
	}
	while (last / width - first / width >= MC_TIMELINE_BUCKETS)
		width *= 2;
	*timeline = (struct mc_timeline){ .start_ns = first - first % width,
					  .width_ns = width,
					  .length = last / width - first / width + 1 };
	for (unsigned int i = 0; i < old->length; i++) {
		int64_t offset = old->start_ns + i * old->width_ns - timeline->start_ns;

		add_bucket(&timeline->buckets[offset / width], &old->buckets[i]);
	}
}

struct mc_bucket *mc_timeline_at(struct mc_timeline *timeline, int64_t time_ns)
{
	uint64_t index = MC_TIMELINE_BUCKETS;

	if (timeline->length && time_ns >= timeline->start_ns)
		index = (time_ns - timeline->start_ns) >> __builtin_ctzll(timeline->width_ns);
	if (index >= MC_TIMELINE_BUCKETS) {
		cover(timeline, time_ns);
		index = (time_ns - timeline->start_ns) / timeline->width_ns;
	}
	timeline->length = MAX(timeline->length, index + 1);
	return &timeline->buckets[index];
}

static uint64_t take_share(uint64_t *left, double share)
{
	uint64_t taken = share < 1 ? MIN((uint64_t)(*left * share), *left) : *left;

	*left -= taken;
	return taken;
}

void mc_timeline_spread(struct mc_timeline *timeline, int64_t from_ns, int64_t to_ns,
			const struct mc_bucket *amounts)
{
	struct mc_bucket left = *amounts;

	from_ns = MIN(from_ns, to_ns);
	mc_timeline_at(timeline, to_ns);
	for (double share = 0; share < 1;) {
		struct mc_bucket *bucket = mc_timeline_at(timeline, from_ns), part = { 0 };
		int64_t room = timeline->width_ns - from_ns % timeline->width_ns;

		share = room < to_ns - from_ns ? (double)room / (to_ns - from_ns) : 1;
		for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
			part.bytes[kind] = take_share(&left.bytes[kind], share);
		add_bucket(bucket, &part);
		from_ns += MIN(room, to_ns - from_ns);
	}
}

void mc_timeline_sum_heap(struct mc_timeline *timeline)
{
	uint64_t live = 0;

	for (unsigned int i = 0; i < timeline->length; i++) {
		live += timeline->buckets[i].heap_change;
		timeline->buckets[i].heap_bytes = MAX((int64_t)live, 0);
	}
}
