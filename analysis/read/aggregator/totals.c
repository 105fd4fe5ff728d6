// SPDX-License-Identifier: MIT
/* Totals are cumulative: a row's latest event is all that counts, however often it was sent. */
#include <math.h>
#include <string.h>

#include "read/aggregator/image.h"

/* Rows go out together, about once a second. A pause this long starts another batch. */
#define BATCH_GAP_NS (40 * MC_NS_PER_MS)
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

/* A batch's counts were made since the one before it. Rows that don't change aren't sent. */
void mc_totals_flush_batch(struct mc_aggregator *aggregator, struct mc_aggregator_image *image)
{
	struct mc_batch *batch = image->batch;
	int64_t from_ns, to_ns;

	if (!batch || !batch->span.set)
		return;
	to_ns = batch->span.last_ns;
	from_ns = image->described ? image->start_ns : to_ns;
	if (batch->previous_ns)
		from_ns = MAX(batch->previous_ns, batch->span.first_ns - PERIOD_NS - BATCH_GAP_NS);
	if (to_ns >= aggregator->window_ns.first_ns)
		mc_timeline_spread(&aggregator->sources[MC_SOURCE_OWN].timeline,
				   MAX(from_ns, aggregator->window_ns.first_ns), to_ns,
				   &batch->amounts);
	*batch = (struct mc_batch){ .previous_ns = to_ns };
}

static uint64_t growth(const uint64_t *from, const uint64_t *to, enum mc_metric metric)
{
	return to[metric] > from[metric] ? to[metric] - from[metric] : 0;
}

static void add_to_timeline(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
			    const struct mc_entry *entry, const uint64_t *metrics)
{
	uint64_t change = metrics[MC_METRIC_LIVE_BYTES] - entry->metrics[MC_METRIC_LIVE_BYTES];
	struct mc_batch *batch = image->batch ?: (image->batch = g_new0(struct mc_batch, 1));

	if (batch->span.set && (aggregator->now.ns > batch->span.last_ns + BATCH_GAP_NS ||
				aggregator->now.ns > batch->span.first_ns + PERIOD_NS))
		mc_totals_flush_batch(aggregator, image);
	mc_span_cover(&batch->span, aggregator->now.ns);
	batch->amounts.calls[entry->kind] += growth(entry->metrics, metrics, MC_METRIC_CALLS);
	batch->amounts.bytes[entry->kind] += growth(entry->metrics, metrics, MC_METRIC_BYTES);
	mc_aggregator_bucket(aggregator)->heap_change += change;
	image->heap_bytes += change;
}

static void copy_sizes(struct mc_histogram *to, const struct mc_histogram *from)
{
	mc_histogram_clear(to);
	mc_histogram_merge(to, from);
}

static void set_baseline(struct mc_aggregator *aggregator, struct mc_entry *entry)
{
	if (!entry->baseline)
		entry->baseline = g_new0(struct mc_baseline, 1);
	memcpy(entry->baseline->metrics, entry->metrics, sizeof(entry->metrics));
	copy_sizes(&entry->baseline->sizes, &entry->sizes);
	entry->baseline->fresh = entry->flags & MEMCALLER_TOTALS_FIRST;
	entry->baseline->inside = !mc_before_window(aggregator);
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
	if (aggregator->now.clock_ns < entry->stamp || mc_after_window(aggregator))
		return true;
	add_to_timeline(aggregator, image, entry, counts->metrics);
	entry->stamp = aggregator->now.clock_ns;
	entry->tid = counts->tid;
	entry->flags = counts->flags;
	if (g_strcmp0(entry->thread, counts->thread))
		entry->thread = mc_profile_string(aggregator->profile, counts->thread);
	image->peak_bytes +=
		counts->metrics[MC_METRIC_PEAK_BYTES] - entry->metrics[MC_METRIC_PEAK_BYTES];
	memcpy(entry->metrics, counts->metrics, sizeof(entry->metrics));
	copy_sizes(&entry->sizes, &counts->sizes);
	if (aggregator->window.has_start && (!entry->baseline || mc_before_window(aggregator)))
		set_baseline(aggregator, entry);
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
			 struct mc_row *row)
{
	static const enum mc_metric counters[] = { MC_METRIC_CALLS,	MC_METRIC_BYTES,
						   MC_METRIC_TIME_NS,	MC_METRIC_FAILED,
						   MC_METRIC_TEMPORARY, MC_METRIC_REPEATS };
	const struct mc_baseline *before = entry->baseline;
	double error = entry->metrics[MC_METRIC_BYTES_ERROR], error_before;

	mc_histogram_merge(&row->sizes, &entry->sizes);
	if (!has_history(aggregator, image, before))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
		row->metrics[counters[i]] = growth(before->metrics, entry->metrics, counters[i]);
	/* The longest call is known to be the window's only if it broke the record there. */
	if (!growth(before->metrics, entry->metrics, MC_METRIC_MAX_NS))
		row->metrics[MC_METRIC_MAX_NS] = 0;
	error_before = before->metrics[MC_METRIC_BYTES_ERROR];
	row->metrics[MC_METRIC_BYTES_ERROR] =
		sqrt(fdim(error * error, error_before * error_before));
	for (unsigned int i = 0; i < row->sizes.length; i++) {
		uint64_t earlier = mc_histogram_get(&before->sizes, row->sizes.first + i);

		row->sizes.counts[i] -= MIN(earlier, row->sizes.counts[i]);
	}
}
