// SPDX-License-Identifier: MIT
#include "common/metrics.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define KINDS_NONE 0
#define KINDS_ALL MC_ALL_KINDS
#define KINDS_HEAP MC_KIND_BIT(MEMCALLER_KIND_HEAP)
#define KINDS_ACCESS MC_KIND_BIT(MEMCALLER_KIND_ACCESS)
#define KINDS_TIMED (KINDS_ALL & ~KINDS_ACCESS)
#define KINDS_FALLIBLE \
	(KINDS_HEAP | MC_KIND_BIT(MEMCALLER_KIND_MAP) | MC_KIND_BIT(MEMCALLER_KIND_IO))
#define KINDS_CALLED \
	(KINDS_FALLIBLE | MC_KIND_BIT(MEMCALLER_KIND_COPY) | MC_KIND_BIT(MEMCALLER_KIND_FILL))
#define KINDS_SIZED (KINDS_CALLED | MC_KIND_BIT(MEMCALLER_KIND_FAULT))

#define IS_GAUGE true
#define IS_COUNTER false

#define INFO(id, name, alias, title, unit, combine, motion, kinds) \
	{ #name, alias, title, MC_UNIT_##unit, MC_COMBINE_##combine, IS_##motion, KINDS_##kinds },

const struct mc_metric_info mc_metrics[MC_METRIC_COUNT] = { MEMCALLER_METRICS(INFO) };

const char *const mc_unit_names[] = {
	[MC_UNIT_COUNT] = "count",
	[MC_UNIT_BYTES] = "bytes",
	[MC_UNIT_NS] = "nanoseconds",
	[MC_UNIT_CYCLES] = "cycles",
};

int mc_metric_find(const char *name)
{
	for (int metric = 0; metric < MC_METRIC_COUNT; metric++) {
		const struct mc_metric_info *info = &mc_metrics[metric];

		if (info->kinds && (!strcmp(name, info->name) || !g_strcmp0(name, info->alias)))
			return metric;
	}
	return -1;
}

int mc_kind_find(const char *name)
{
	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++) {
		if (!strcmp(name, memcaller_kind_name(kind)))
			return kind;
	}
	return -1;
}

static inline uint64_t combine(enum mc_metric metric, uint64_t a, uint64_t b)
{
	double root;

	if (mc_metrics[metric].combine == MC_COMBINE_SUM)
		return mc_saturating_add(a, b);
	if (mc_metrics[metric].combine == MC_COMBINE_MAX || !a || !b)
		return MAX(a, b);
	root = round(hypot(a, b));
	return root < 0x1p64 ? (uint64_t)root : UINT64_MAX;
}

uint64_t mc_metric_combine(enum mc_metric metric, uint64_t a, uint64_t b)
{
	return combine(metric, a, b);
}

void mc_metrics_add(uint64_t total[MC_METRIC_COUNT], const uint64_t more[MC_METRIC_COUNT])
{
	/* Unrolled, so that the compiler knows how each one combines. */
#define ADD(id, ...)            \
	total[MC_METRIC_##id] = \
		combine(MC_METRIC_##id, total[MC_METRIC_##id], more[MC_METRIC_##id]);
	MEMCALLER_METRICS(ADD)
}

static void widen(struct mc_histogram *histogram, unsigned int bucket)
{
	unsigned int old_first = histogram->length ? histogram->first : bucket;
	unsigned int first = MIN(old_first, bucket);
	unsigned int length = MAX(old_first + histogram->length, bucket + 1) - first;
	uint64_t *counts = g_new0(uint64_t, length);

	for (unsigned int i = 0; i < histogram->length; i++)
		counts[old_first - first + i] = histogram->counts[i];
	g_free(histogram->counts);
	*histogram = (struct mc_histogram){ counts, first, length };
}

void mc_histogram_add(struct mc_histogram *histogram, unsigned int bucket, uint64_t count)
{
	uint64_t *slot;

	if (!count)
		return;
	if (bucket - histogram->first >= histogram->length)
		widen(histogram, bucket);
	slot = &histogram->counts[bucket - histogram->first];
	*slot = mc_saturating_add(*slot, count);
}

void mc_histogram_merge(struct mc_histogram *total, const struct mc_histogram *more)
{
	if (!total->length && more->length) {
		*total = *more;
		total->counts = g_memdup2(more->counts, more->length * sizeof(*more->counts));
		return;
	}
	for (unsigned int i = 0; i < more->length; i++)
		mc_histogram_add(total, more->first + i, more->counts[i]);
}

void mc_histogram_clear(struct mc_histogram *histogram)
{
	g_free(histogram->counts);
	*histogram = (struct mc_histogram){ 0 };
}
