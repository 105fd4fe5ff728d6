/* SPDX-License-Identifier: MIT */
/* What a row measures, and how measures add up. */
#ifndef MC_COMMON_METRICS_H
#define MC_COMMON_METRICS_H

#include <stdbool.h>
#include <stdint.h>

#include <memcaller/events.h>

#define MC_KIND_BIT(kind) (1u << (kind))
#define MC_ALL_KINDS (MC_KIND_BIT(MEMCALLER_KIND_COUNT) - 1)

#define MC_METRIC_ID(id, ...) MC_METRIC_##id,

enum mc_metric {
	MEMCALLER_METRICS(MC_METRIC_ID) MC_METRIC_COUNT
};

enum mc_unit {
	MC_UNIT_COUNT,
	MC_UNIT_BYTES,
	MC_UNIT_NS,
	MC_UNIT_CYCLES,
};

/* As pprof spells them. */
extern const char *const mc_unit_names[];

enum mc_combine {
	MC_COMBINE_SUM,
	MC_COMBINE_MAX,
	MC_COMBINE_QUADRATURE, /* independent errors: the root of the sum of squares */
};

struct mc_metric_info {
	const char *name;  /* in JSON and for --metric */
	const char *alias; /* a shorter spelling for --metric, or NULL */
	const char *title;
	enum mc_unit unit;
	enum mc_combine combine;
	bool gauge;
	unsigned int kinds; /* those that show it, by MC_KIND_BIT() */
};

extern const struct mc_metric_info mc_metrics[MC_METRIC_COUNT];

/* Both return -1 for an unknown name. */
int mc_metric_find(const char *name);
int mc_kind_find(const char *name);

/* Sums stop at UINT64_MAX. */
uint64_t mc_metric_combine(enum mc_metric metric, uint64_t a, uint64_t b);
void mc_metrics_add(uint64_t total[MC_METRIC_COUNT], const uint64_t more[MC_METRIC_COUNT]);

static inline uint64_t mc_saturating_add(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* Successful calls by memcaller_size_bucket(). Only the buckets in use are stored. Start at 0. */
struct mc_histogram {
	uint64_t *counts;
	uint8_t first;
	uint8_t length;
};

static inline uint64_t mc_histogram_get(const struct mc_histogram *histogram, unsigned int bucket)
{
	bucket -= histogram->first;
	return bucket < histogram->length ? histogram->counts[bucket] : 0;
}

/* The smallest size in a bucket. */
static inline uint64_t mc_bucket_floor(unsigned int bucket)
{
	return bucket ? UINT64_C(1) << (bucket - 1) : 0;
}

/* A power of two above every size, unless the last bucket is in use, which has no upper end. */
static inline uint64_t mc_histogram_limit(const struct mc_histogram *histogram)
{
	return mc_bucket_floor(histogram->first + histogram->length);
}

void mc_histogram_add(struct mc_histogram *histogram, unsigned int bucket, uint64_t count);
void mc_histogram_merge(struct mc_histogram *total, const struct mc_histogram *more);
void mc_histogram_clear(struct mc_histogram *histogram);

#endif /* MC_COMMON_METRICS_H */
