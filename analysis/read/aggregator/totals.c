// SPDX-License-Identifier: MIT
/* Totals are cumulative: a row's latest event is all that counts, however often it was sent. */
#include <math.h>
#include <string.h>

#include "read/aggregator/image.h"

/* Format 1 wrote a round once a second, and didn't mark it. A pause this long starts another. */
#define ROUND_GAP_NS (40 * MC_NS_PER_MS)
#define PERIOD_NS (1000 * MC_NS_PER_MS)

void mc_aggregator_open_row(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
			    uint64_t row, const struct mc_aggregator_row *key)
{
	struct mc_entry entry = {
		.row = row,
		.kind = key->kind,
		.op = mc_profile_string(aggregator->profile, key->op),
		.scope = mc_profile_string(aggregator->profile, key->scope),
		.kernel_stack = mc_profile_string(aggregator->profile, key->kernel_stack),
		.stack = mc_image_stack(image, &key->stack),
		.owner = key->owner.depth ? mc_image_stack(image, &key->owner) : NULL,
	};

	if (!image->rows)
		image->rows = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_hash_table_add(image->rows, mc_image_add_entry(image, &entry));
	image->rows_seen++;
}

void mc_totals_flush_round(struct mc_aggregator *aggregator, struct mc_aggregator_image *image)
{
	struct mc_round *round = image->round;

	if (!round || round->first_ns < aggregator->window_ns.first_ns ||
	    round->first_ns > aggregator->window_ns.last_ns)
		return;
	mc_timeline_spread(&aggregator->sources[MC_SOURCE_OWN].timeline,
			   MAX(round->since_ns, aggregator->window_ns.first_ns), round->last_ns,
			   &round->amounts);
	round->amounts = (struct mc_bucket){ 0 };
}

void mc_totals_begin_round(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
			   uint64_t since_ns)
{
	struct mc_round *round = image->round;
	int64_t now = aggregator->now.ns;
	struct mc_round next = { .id = since_ns, .first_ns = now, .last_ns = now };

	if (round && round->id == since_ns && now >= round->first_ns &&
	    (since_ns ||
	     (now <= round->last_ns + ROUND_GAP_NS && now <= round->first_ns + PERIOD_NS))) {
		round->last_ns = now;
		return;
	}
	if (since_ns)
		next.since_ns = mc_since_epoch(&aggregator->now, since_ns);
	else if (round)
		next.since_ns = MAX(MIN(round->last_ns, now), now - PERIOD_NS - ROUND_GAP_NS);
	else
		next.since_ns = image->described ? image->start_ns : now;
	mc_totals_flush_round(aggregator, image);
	image->round = round ?: g_new(struct mc_round, 1);
	*image->round = next;
}

static uint64_t growth(const uint64_t *from, const uint64_t *to, enum mc_metric metric)
{
	return to[metric] > from[metric] ? to[metric] - from[metric] : 0;
}

static void copy_sizes(struct mc_histogram *to, const struct mc_histogram *from)
{
	mc_histogram_clear(to);
	mc_histogram_merge(to, from);
}

static void set_baseline(struct mc_entry *entry, bool inside)
{
	if (!entry->baseline)
		entry->baseline = g_new0(struct mc_baseline, 1);
	memcpy(entry->baseline->metrics, entry->metrics, sizeof(entry->metrics));
	copy_sizes(&entry->baseline->sizes, &entry->sizes);
	entry->baseline->fresh = entry->flags & MEMCALLER_TOTALS_FIRST;
	entry->baseline->inside = inside;
}

void mc_totals_update(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
		      struct mc_entry *entry, const uint64_t *metrics)
{
	uint64_t change = metrics[MC_METRIC_LIVE_BYTES] - entry->metrics[MC_METRIC_LIVE_BYTES];
	bool inside = image->round->first_ns >= aggregator->window_ns.first_ns;
	struct mc_bucket *amounts = &image->round->amounts;

	amounts->calls[entry->kind] += growth(entry->metrics, metrics, MC_METRIC_CALLS);
	amounts->bytes[entry->kind] += growth(entry->metrics, metrics, MC_METRIC_BYTES);
	mc_aggregator_bucket(aggregator)->heap_change += change;
	image->heap_bytes += change;
	image->peak_bytes += metrics[MC_METRIC_PEAK_BYTES] - entry->metrics[MC_METRIC_PEAK_BYTES];
	memcpy(entry->metrics, metrics, sizeof(entry->metrics));
	if (aggregator->window.has_start && (!entry->baseline || !inside))
		set_baseline(entry, inside);
}

bool mc_aggregator_count(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
			 const struct mc_aggregator_counts *counts)
{
	struct mc_entry *entry =
		image->rows ? g_hash_table_lookup(image->rows, &counts->row) : NULL;

	if (image->totals_final)
		return true;
	if (!entry)
		return false;
	mc_image_unsettle(aggregator, image);
	if (aggregator->now.clock_ns < entry->stamp)
		return true;
	mc_totals_begin_round(aggregator, image, 0);
	if (image->round->first_ns > aggregator->window_ns.last_ns)
		return true;
	entry->stamp = aggregator->now.clock_ns;
	entry->tid = counts->tid;
	entry->flags = counts->flags;
	if (g_strcmp0(entry->thread, counts->thread))
		entry->thread = mc_profile_string(aggregator->profile, counts->thread);
	copy_sizes(&entry->sizes, &counts->sizes);
	mc_totals_update(aggregator, image, entry, counts->metrics);
	return true;
}

/* A row that first shows inside the window has a past only if it was sent before the trace. */
static bool has_history(const struct mc_aggregator *aggregator,
			const struct mc_aggregator_image *image, const struct mc_baseline *baseline)
{
	if (!baseline || !baseline->inside)
		return baseline;
	return !baseline->fresh && mc_image_predates_trace(aggregator, image);
}

void mc_totals_in_window(const struct mc_aggregator *aggregator,
			 const struct mc_aggregator_image *image, const struct mc_entry *entry,
			 uint64_t *metrics, struct mc_histogram *sizes)
{
	static const enum mc_metric counters[] = { MC_METRIC_CALLS,	MC_METRIC_BYTES,
						   MC_METRIC_TIME_NS,	MC_METRIC_FAILED,
						   MC_METRIC_TEMPORARY, MC_METRIC_REPEATS };
	const struct mc_baseline *before = entry->baseline;
	double error = entry->metrics[MC_METRIC_BYTES_ERROR], error_before;

	if (!has_history(aggregator, image, before)) {
		mc_histogram_merge(sizes, &entry->sizes);
		return;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
		metrics[counters[i]] = growth(before->metrics, entry->metrics, counters[i]);
	/* The longest call is known to be the window's only if it broke the record there. */
	if (!growth(before->metrics, entry->metrics, MC_METRIC_MAX_NS))
		metrics[MC_METRIC_MAX_NS] = 0;
	error_before = before->metrics[MC_METRIC_BYTES_ERROR];
	metrics[MC_METRIC_BYTES_ERROR] = sqrt(fdim(error * error, error_before * error_before));
	for (unsigned int bucket = 0; bucket < MEMCALLER_SIZE_BUCKETS; bucket++) {
		uint64_t now = mc_histogram_get(&entry->sizes, bucket);

		mc_histogram_add(sizes, bucket,
				 now - MIN(mc_histogram_get(&before->sizes, bucket), now));
	}
}
