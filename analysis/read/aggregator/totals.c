// SPDX-License-Identifier: MIT
/*
 * Totals are written in rounds. A round counts towards a window if it was written inside it, so
 * windows that adjoin add up to the whole. Each memcaller:totals event replaces its row's counts.
 */
#include <string.h>

#include "read/aggregator/image.h"

/* Format 1 wrote a round once a second, and didn't mark it. A pause this long starts another. */
#define ROUND_GAP_NS (40 * MC_NS_PER_MS)
#define PERIOD_NS (1000 * MC_NS_PER_MS)

struct row_place {
	uint64_t id;
	uint64_t clock_ns; /* of its latest event */
	uint32_t number;   /* its index plus 1 */
};

struct mc_totals_state *mc_totals_of(struct mc_raw_image *image, bool batches)
{
	struct mc_totals_state *totals = image->totals;

	if (image->totals_merged)
		return NULL;
	mc_raw_image_touch(image);
	if (totals)
		return batches == (totals->strings != NULL) ? totals : NULL;
	totals = image->totals = g_new0(struct mc_totals_state, 1);
	image->tables[MC_TOTALS] = mc_raw_table_new();
	if (batches) {
		totals->strings = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1);
		totals->depths = g_array_set_size(g_array_new(false, true, sizeof(uint16_t)), 1);
	}
	return totals;
}

void mc_totals_flush_round(struct mc_raw_image *image)
{
	struct mc_aggregator *aggregator = image->aggregator;
	struct mc_round *round = &image->totals->round;

	if (image->first_round_ns && !mc_before_window(aggregator, round->first_ns) &&
	    !mc_after_window(aggregator, round->first_ns))
		mc_timeline_spread(&aggregator->timelines[MC_SOURCE_OWN], round->since_ns,
				   round->last_ns, &round->amounts);
	round->amounts = (struct mc_bucket){ 0 };
}

static bool is_in_round(const struct mc_round *round, uint64_t since_ns, int64_t now)
{
	return round->id == since_ns && now >= round->first_ns &&
	       (since_ns || now <= MIN(round->last_ns + ROUND_GAP_NS, round->first_ns + PERIOD_NS));
}

/* The first totals event that a reader meets has its row's counts from the start. */
static int64_t start_of_round(const struct mc_raw_image *image, uint64_t since_ns)
{
	int64_t now = image->aggregator->now.ns;

	if (!image->first_round_ns && image->described)
		return MIN(image->start_ns, now);
	if (since_ns || !image->first_round_ns)
		return CLAMP(image->start_ns, mc_since_epoch(&image->aggregator->now, since_ns),
			     now);
	return CLAMP(image->totals->round.last_ns, now - PERIOD_NS - ROUND_GAP_NS, now);
}

bool mc_totals_begin_round(struct mc_raw_image *image, uint64_t since_ns)
{
	struct mc_aggregator *aggregator = image->aggregator;
	struct mc_round *round = &image->totals->round;
	struct mc_span *late = &aggregator->late_round;
	int64_t now = aggregator->now.ns;

	if (!image->first_round_ns || !is_in_round(round, since_ns, now)) {
		mc_totals_flush_round(image);
		*round = (struct mc_round){ since_ns, start_of_round(image, since_ns),
					    .first_ns = now };
		image->first_round_ns = image->first_round_ns ?: MAX(now, 1);
	}
	round->last_ns = now;
	if (mc_after_window(aggregator, round->first_ns)) {
		if (!late->set || round->since_ns < late->first_ns)
			*late = (struct mc_span){ round->since_ns, now, true };
		return false;
	}
	if (!mc_before_window(aggregator, round->first_ns)) {
		mc_span_cover(&image->rounds, round->since_ns);
		mc_span_cover(&image->rounds, round->first_ns);
	}
	return true;
}

void mc_totals_update(struct mc_raw_image *image, uint32_t index, const uint64_t *metrics,
		      bool whole)
{
	struct mc_raw_row *row = mc_raw_row_at(image->tables[MC_TOTALS], index);
	uint64_t change = metrics[MC_METRIC_LIVE_BYTES] - row->metrics[MC_METRIC_LIVE_BYTES];
	struct mc_round *round = &image->totals->round;
	bool in_window = true;

	if (image->aggregator->window.has_start && row->tags.history < MC_ROW_IN_WINDOW) {
		if (mc_before_window(image->aggregator, round->first_ns)) {
			row->tags.history = MC_ROW_BEFORE_WINDOW;
		} else if (whole || row->tags.history == MC_ROW_BEFORE_WINDOW) {
			row->tags.history = MC_ROW_IN_WINDOW;
			mc_raw_table_set_baseline(image->tables[MC_TOTALS], index);
		} else {
			row->tags.history = MC_ROW_FIRST_SEEN_LATE;
			image->seen_late = true;
			in_window = !mc_raw_image_predates_trace(image);
		}
	}
	if (in_window && metrics[MC_METRIC_BYTES] > row->metrics[MC_METRIC_BYTES])
		round->amounts.bytes[row->tags.kind] +=
			metrics[MC_METRIC_BYTES] - row->metrics[MC_METRIC_BYTES];
	mc_raw_image_bucket(image)->heap_change += change;
	image->heap_bytes += change;
	image->peak_bytes += metrics[MC_METRIC_PEAK_BYTES] - row->metrics[MC_METRIC_PEAK_BYTES];
	memcpy(row->metrics, metrics, sizeof(row->metrics));
}

static void define_row(struct mc_aggregator *aggregator, struct mc_raw_table *table,
		       const struct mc_totals_event *event)
{
	struct mc_raw_row *row = mc_raw_table_add_row(table);

	row->id = event->row;
	row->tags.kind = event->kind;
	row->tags.op = mc_aggregator_string_id(aggregator, event->op);
	row->tags.scope = mc_aggregator_string_id(aggregator, event->scope);
	row->tags.kernel_stack = mc_aggregator_string_id(aggregator, event->kernel_stack);
	row->stack = mc_raw_table_stack(table, &event->stack, aggregator->node_cache);
	if (event->owner.frames.length)
		row->owner = mc_raw_table_stack(table, &event->owner, aggregator->node_cache);
}

void mc_aggregator_totals(struct mc_aggregator *aggregator, const struct mc_totals_event *event)
{
	struct mc_raw_image *image = mc_aggregator_image(aggregator, event->image);
	struct mc_totals_state *totals = mc_totals_of(image, false);
	struct row_place *place;
	struct mc_raw_row *row;
	bool unseen;

	if (!totals)
		return;
	place = mc_id_table_get(&image->tables[MC_TOTALS]->row_index, event->row, sizeof(*place));
	if (!place->number) {
		define_row(aggregator, image->tables[MC_TOTALS], event);
		place->number = ++image->rows_seen;
	}
	if (aggregator->now.clock_ns < place->clock_ns ||
	    !mc_totals_begin_round(image, event->since_ns))
		return;
	place->clock_ns = aggregator->now.clock_ns;
	row = mc_raw_row_at(image->tables[MC_TOTALS], place->number - 1);
	row->tags.tid = event->tid;
	row->tags.thread = mc_aggregator_string_id(aggregator, event->thread);
	row->tags.flags = event->flags & ~MEMCALLER_TOTALS_FIRST;
	unseen = row->tags.history == MC_ROW_UNSEEN;
	mc_totals_update(image, place->number - 1, event->metrics,
			 event->flags & MEMCALLER_TOTALS_FIRST);
	mc_raw_row_set_sizes(row,
			     (struct mc_histogram){ (uint64_t *)event->sizes.numbers,
						    event->first_bucket, event->sizes.length });
	if (unseen && row->tags.history == MC_ROW_FIRST_SEEN_LATE)
		mc_raw_table_set_baseline(image->tables[MC_TOTALS], place->number - 1);
}

const struct mc_raw_row *mc_totals_find(const struct mc_raw_image *image, uint64_t id)
{
	const struct row_place *place = mc_id_table_find(image->tables[MC_TOTALS]->row_index, id);
	uint64_t index = (image->totals->strings ? id : place ? place->number : 0) - 1;

	return index < image->tables[MC_TOTALS]->row_count
		       ? mc_raw_row_at(image->tables[MC_TOTALS], index)
		       : NULL;
}

const struct mc_raw_row *mc_totals_baseline(const struct mc_raw_image *image, uint32_t index)
{
	const struct mc_raw_table *table = image->tables[MC_TOTALS];
	const struct mc_raw_row *row = mc_raw_row_at(table, index);

	if (row->tags.history == MC_ROW_BEFORE_WINDOW)
		return row;
	if (row->tags.history == MC_ROW_UNSEEN ||
	    (row->tags.history == MC_ROW_FIRST_SEEN_LATE && !mc_raw_image_predates_trace(image)))
		return NULL;
	return &g_array_index(table->baselines, struct mc_raw_row, index);
}
