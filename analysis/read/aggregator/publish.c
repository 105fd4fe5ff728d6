// SPDX-License-Identifier: MIT
/*
 * From raw rows to a profile's. A process that has ended goes there by way of aggregator->merged,
 * where frames are modules and offsets. Its stacks then merge with those of other processes, so
 * many processes take the memory of their distinct stacks. Names wait for the end, since any later
 * trace may bring a bundle, or another path of a binary.
 */
#include <math.h>
#include <string.h>

#include "base/log.h"
#include "common/hash.h"
#include "read/aggregator/image.h"

/*
 * An ended process waits behind this many others, or this many rows, in case an event of its own is
 * late. One that is still waiting at the end is published directly, which saves a copy.
 */
#define WAITING_IMAGES 64
#define WAITING_ROWS 65536

#define RECENT_TAGS 64
#define TAGS_KEY_SIZE offsetof(struct mc_raw_tags, bucket)

struct publisher {
	struct mc_raw_image *image;
	struct mc_raw_table *table;
	struct mc_stack_map map;
	struct recent_tags {
		struct mc_raw_tags raw;
		const struct mc_tags *tags; /* &uninterned, until a row needs to keep them */
		struct mc_tags uninterned;
	} recent[RECENT_TAGS];
};

static struct mc_frame describe_raw(const void *source, uint32_t id, bool in_no_module)
{
	const struct publisher *publisher = source;
	const struct mc_raw_frame *frame =
		&g_array_index(publisher->table->frames, struct mc_raw_frame, id);
	struct mc_site site = mc_raw_image_locate(publisher->image, frame);

	if (in_no_module)
		site = (struct mc_site){ NULL, frame->address - (frame->address != 0) };
	mc_log("pid %d, return address %#llx of generation %u: %s+%#llx",
	       publisher->image->process->pid, (unsigned long long)frame->address,
	       frame->generation,
	       site.module    ? site.module->path
	       : in_no_module ? "(recorded as in no module)"
			      : "(no module of the trace covers it)",
	       (unsigned long long)site.offset);
	return (struct mc_frame){ .module = site.module, .offset = site.offset };
}

/* Where many processes share their rows, each must not leave tags of its own behind. */
static struct recent_tags *tags_of(struct publisher *publisher, const struct mc_raw_tags *raw)
{
	struct recent_tags *recent =
		&publisher->recent[mc_mix(raw->op << 8 | raw->kind,
					  (uint64_t)raw->scope << 32 | (uint32_t)raw->tid) %
				   RECENT_TAGS];
	const char **strings = publisher->image->aggregator->strings.strings;
	const struct mc_process *process = publisher->image->process;
	struct mc_profile *into = publisher->map.into;
	struct mc_tags tags;

	if (recent->tags && !memcmp(&recent->raw, raw, TAGS_KEY_SIZE))
		return recent;
	tags = (struct mc_tags){
		.kind = raw->kind,
		.op = raw->op ? strings[raw->op] : "unknown",
		.scope = strings[raw->scope],
		.overflow = raw->flags & MEMCALLER_TOTALS_OVERFLOW,
		.estimated = raw->flags & MEMCALLER_TOTALS_ESTIMATED,
		.host = process->host,
	};
	tags = *mc_profile_tags(into, &tags);
	if (!publisher->image->unattributed) {
		struct mc_thread thread = { .process = process,
					    .name = strings[raw->thread],
					    .tid = raw->tid };

		tags.process = process;
		tags.thread = mc_profile_thread(publisher->image->aggregator->profile, &thread);
	}
	*recent = (struct recent_tags){
		*raw, into->split ? mc_profile_tags(into, &tags) : &recent->uninterned, tags
	};
	return recent;
}

/* The names are innermost first, one to a line. */
static uint32_t under_kernel(struct mc_profile *into, uint32_t node, const char *names)
{
	g_auto(GStrv) functions = g_strsplit(names, "\n", 0);

	for (size_t i = MIN(g_strv_length(functions), MEMCALLER_MAX_DEPTH); i--;) {
		if (*functions[i])
			node = mc_profile_child(into, node,
						mc_profile_kernel_frame(into, functions[i], 0));
	}
	return node;
}

/* What a window has of a count that stood at "before" when it began. */
static uint64_t since(enum mc_metric metric, uint64_t before, uint64_t now)
{
	if (mc_metrics[metric].gauge)
		return now;
	if (now <= before)
		return 0;
	if (mc_metrics[metric].combine == MC_COMBINE_QUADRATURE)
		return sqrt((double)now * now - (double)before * before);
	/* A maximum is known to be the window's only if it broke the record there. */
	return mc_metrics[metric].combine == MC_COMBINE_MAX ? now : now - before;
}

static void publish_row(struct publisher *publisher, const struct mc_raw_row *raw,
			const struct mc_raw_row *baseline, uint64_t held_bytes)
{
	struct mc_histogram sizes = mc_raw_row_sizes(raw), earlier = { 0 };
	struct mc_profile *into = publisher->map.into;
	uint64_t in_window[MC_METRIC_COUNT];
	const uint64_t *metrics = raw->metrics;
	struct recent_tags *recent;
	struct mc_stack stack;
	struct mc_row *row;

	if (baseline) {
		for (int metric = 0; metric < MC_METRIC_COUNT; metric++)
			in_window[metric] =
				since(metric, baseline->metrics[metric], metrics[metric]);
		metrics = in_window;
		earlier = mc_raw_row_sizes(baseline);
	}
	if (!(metrics[MC_METRIC_CALLS] | metrics[MC_METRIC_BYTES] | metrics[MC_METRIC_LIVE_BYTES] |
	      metrics[MC_METRIC_TEMPORARY]))
		return;
	stack = mc_stack_map_get(&publisher->map, raw->stack);
	if (raw->tags.kernel_stack)
		stack.node = under_kernel(
			into, stack.node,
			publisher->image->aggregator->strings.strings[raw->tags.kernel_stack]);
	recent = tags_of(publisher, &raw->tags);
	row = mc_profile_row_for(into, recent->tags, stack,
				 mc_stack_map_get(&publisher->map, raw->owner));
	if (row->tags == &recent->uninterned)
		row->tags = recent->tags = mc_profile_tags(into, row->tags);
	mc_metrics_add(row->metrics, metrics);
	for (unsigned int i = 0; i < sizes.length; i++)
		mc_row_add_size(into, row, sizes.first + i,
				sizes.counts[i] - MIN(mc_histogram_get(&earlier, sizes.first + i),
						      sizes.counts[i]));
	mc_row_add_held(into, row, held_bytes);
}

/* Gives the rows the profile's stacks, so that the raw tree is freed before its rows are made. */
static void map_in_place(struct publisher *publisher)
{
	struct mc_raw_table *table = publisher->table;

	g_clear_pointer(&table->row_index, g_hash_table_unref);
	for (uint32_t i = 0; i < table->row_count; i++) {
		struct mc_raw_row *row = mc_raw_row_at(table, i);

		row->stack = mc_stack_map_get(&publisher->map, row->stack);
		row->owner = mc_stack_map_get(&publisher->map, row->owner);
	}
	mc_stack_map_clear(&publisher->map);
	mc_stack_tree_clear(&table->tree);
	publisher->map.from = NULL;
}

/* The last time, the profile's rows take the place of the raw ones in memory. */
static void publish_table(struct publisher *publisher, bool last)
{
	const struct mc_raw_image *image = publisher->image;
	struct mc_raw_table *table = publisher->table;

	if (last)
		map_in_place(publisher);
	for (uint32_t i = 0; i < table->row_count; i++) {
		struct mc_raw_row *row = mc_raw_row_at(table, i);

		if (table == image->tables[MC_CALLS]) {
			mc_calls_copy_peak(image->calls, row);
			/* A filter hides the allocations between a block's and its free. */
			if (image->filtered)
				row->metrics[MC_METRIC_TEMPORARY] = 0;
			publish_row(publisher, row, NULL, 0);
		} else {
			publish_row(publisher, row, mc_totals_baseline(image, i),
				    mc_held_most(&image->held, row->id));
		}
		if (last && (i + 1) % MC_CHUNK_ROWS == 0)
			mc_raw_table_drop_chunk(table, i / MC_CHUNK_ROWS);
	}
}

static void publish_blocks(struct mc_raw_image *image, struct publisher publishers[MC_ROW_SOURCES])
{
	if (!image->blocks || image->unattributed)
		return;
	mc_for_each_item(const struct mc_block_record, record, image->blocks) {
		struct mc_block block = { .process = image->process,
					  .address = record->block.address,
					  .size = record->block.size,
					  .time_ns = record->block.time_ns };
		const struct mc_raw_row *row = NULL;

		if (record->block.row && record->source == MC_CALLS && publishers[MC_CALLS].table)
			row = mc_raw_row_at(publishers[MC_CALLS].table, record->block.row - 1);
		else if (record->block.row && image->totals)
			row = mc_totals_find(image, record->block.row);
		if (row) {
			block.owner = mc_stack_map_get(&publishers[record->source].map, row->stack);
			block.is_mapping = row->tags.kind == MEMCALLER_KIND_MAP;
		}
		block.released = !row;
		g_array_append_val(image->aggregator->profile->blocks, block);
	}
}

/* With no symbolizer, it goes among the merged rows. */
static void publish_image(struct mc_raw_image *image, struct mc_symbolizer *symbolizer, bool last)
{
	struct mc_profile *into =
		symbolizer ? image->aggregator->profile : image->aggregator->merged;
	struct publisher publishers[MC_ROW_SOURCES] = { 0 };

	if (image->totals)
		mc_totals_flush_round(image);
	if (image->totals && last)
		g_clear_pointer(&image->totals->depths, g_array_unref);
	for (int source = 0; source < MC_ROW_SOURCES; source++) {
		struct publisher *publisher = &publishers[source];
		struct mc_raw_table *table = image->tables[source];

		publisher->image = image;
		publisher->table = table;
		if (!table)
			continue;
		mc_raw_image_process(image);
		publisher->map = (struct mc_stack_map){ &table->tree, table->frames->len,
							describe_raw, publisher,
							into,	      .symbolizer = symbolizer };
		publish_table(publisher, last && !image->blocks);
	}
	publish_blocks(image, publishers);
	mc_stack_map_clear(&publishers[MC_TOTALS].map);
	mc_stack_map_clear(&publishers[MC_CALLS].map);
	if (last)
		mc_raw_image_free_tables(image);
}

/* An outermost frame may well be in none, such as a JIT compiler's code. */
static bool has_all_modules(struct mc_raw_image *image, const struct mc_raw_table *table)
{
	bool any_generated = false;

	for (uint32_t i = 0; table && i < table->row_count; i++)
		any_generated |= mc_raw_row_at(table, i)->stack.end == MEMCALLER_STACK_NO_MODULE;
	for (uint32_t id = 1; table && id < table->tree.count; id++) {
		const struct mc_stack_node *node = &table->tree.nodes[id];
		const struct mc_raw_frame *frames = (void *)table->frames->data;

		if ((node->parent || !any_generated) &&
		    !mc_raw_image_locate(image, &frames[node->frame]).module)
			return false;
	}
	return true;
}

/* Merges the image unless another trace may yet have something to add to its rows. */
static void merge(struct mc_raw_image *image)
{
	if (!image->described || !image->end_ns || image->aggregator->keep_blocks ||
	    image->seen_late || (image->totals && image->rows_seen != image->rows_sent) ||
	    image->calls_seen < image->calls_sent)
		return;
	if (mc_raw_image_is_private(image)) {
		publish_image(image, NULL, true);
		g_clear_pointer(&image->modules, g_array_unref);
	} else if (has_all_modules(image, image->tables[MC_TOTALS]) &&
		   has_all_modules(image, image->tables[MC_CALLS])) {
		publish_image(image, NULL, true);
	}
}

static uint64_t rows_behind_first(const GQueue *images)
{
	uint64_t rows = 0;

	for (const GList *link = images->head->next; link; link = link->next) {
		const struct mc_raw_image *image = link->data;

		for (int source = 0; source < MC_ROW_SOURCES; source++)
			rows += image->tables[source] ? image->tables[source]->row_count : 0;
	}
	return rows;
}

void mc_raw_image_retire(struct mc_raw_image *image)
{
	GQueue *ended = &image->aggregator->ended;

	g_queue_push_tail(ended, image);
	while (ended->length > WAITING_IMAGES || rows_behind_first(ended) > WAITING_ROWS)
		merge(g_queue_pop_head(ended));
}

void mc_aggregator_next_trace(struct mc_aggregator *aggregator)
{
	mc_for_each(struct mc_raw_image, image, aggregator->in_this_trace) {
		image->in_this_trace = false;
		/* A foreign process belongs to one trace, so its blocks will never be freed now. */
		if (image->source == MC_SOURCE_FOREIGN && image->calls)
			mc_live_table_clear(&image->calls->live[0]);
		merge(image);
	}
	g_ptr_array_set_size(aggregator->in_this_trace, 0);
	aggregator->trace++;
}

static struct mc_frame describe_merged(const void *source, uint32_t id,
				       bool in_no_module G_GNUC_UNUSED)
{
	return *(const struct mc_frame *)((const struct mc_profile *)source)->frames->pdata[id];
}

static void publish_merged(struct mc_aggregator *aggregator, struct mc_symbolizer *symbolizer)
{
	const struct mc_profile *merged = aggregator->merged;
	struct mc_profile *profile = aggregator->profile;
	struct mc_stack_map map = { &merged->tree, merged->frames->len, describe_merged,
				    merged,	   .into = profile,	.symbolizer = symbolizer };
	g_autofree const struct mc_tags **tags = mc_side_table(merged->tags, sizeof(void *));

	mc_for_each(const struct mc_row, from, merged->rows) {
		struct mc_histogram sizes = mc_row_sizes(merged, from);
		struct mc_stack stack = mc_stack_map_get(&map, from->stack);
		struct mc_row *row;

		if (!tags[from->tags->id])
			tags[from->tags->id] = mc_profile_tags(profile, from->tags);
		row = mc_profile_row_for(profile, tags[from->tags->id], stack,
					 mc_stack_map_get(&map, from->owner));
		mc_metrics_add(row->metrics, from->metrics);
		mc_row_add_sizes(profile, row, &sizes);
		mc_row_add_held(profile, row, mc_row_held(merged, from));
	}
	mc_stack_map_clear(&map);
}

/* A process's heap goes in the bucket after its end, so that the last one shows what was left. */
static void publish_timeline(struct mc_aggregator *aggregator)
{
	enum mc_source source =
		aggregator->spans[MC_SOURCE_OWN].set ? MC_SOURCE_OWN : MC_SOURCE_FOREIGN;
	struct mc_timeline *timeline = &aggregator->profile->timeline;

	*timeline = aggregator->timelines[source];
	for (unsigned int i = 0; timeline->length && i < aggregator->images->len; i++) {
		const struct mc_raw_image *image = aggregator->images->pdata[i];
		int64_t next = (image->end_ns - timeline->start_ns) / timeline->width_ns + 1;

		if (image->end_ns < timeline->start_ns)
			next = 0;
		if (image->end_ns && next < timeline->length)
			timeline->buckets[next].heap_change -= image->heap_bytes;
	}
	mc_timeline_sum_heap(timeline);
}

struct step {
	int64_t time_ns;
	bool begins;
	uint64_t bytes;
};

/* An exec ends one image at the instant that it begins the next. */
static int order_steps(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return MC_COMPARE(a->time_ns, b->time_ns) ?: a->begins - b->begins;
}

/* Each process has a peak of its own. Only those of processes that ran at once can add up. */
static void publish_peak(struct mc_aggregator *aggregator)
{
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct step));
	struct mc_heap_peak peak = { 0 };
	uint64_t held = 0;

	mc_for_each(const struct mc_raw_image, image, aggregator->images) {
		struct step life[] = { { image->start_ns, true, image->peak_bytes },
				       { image->gone_ns, false, image->peak_bytes } };

		if (!mc_source_is_reported(aggregator, image->source))
			continue;
		g_array_append_vals(steps, life, image->gone_ns > image->start_ns ? 2 : 1);
		peak.sum += image->peak_bytes;
		peak.largest = MAX(peak.largest, image->peak_bytes);
	}
	g_array_sort(steps, order_steps);
	mc_for_each_item(const struct step, step, steps) {
		held += step->begins ? step->bytes : -step->bytes;
		peak.at_once = MAX(peak.at_once, held);
	}
	aggregator->profile->peak = peak;
}

void mc_aggregator_publish(struct mc_aggregator *aggregator, struct mc_symbolizer *symbolizer,
			   bool running)
{
	struct mc_profile *profile = aggregator->profile;

	mc_profile_reset_rows(profile);
	mc_warnings_clear(&profile->warnings);
	g_array_set_size(profile->findings, 0);
	g_array_set_size(profile->blocks, 0);
	profile->complete = true;
	profile->unseen = aggregator->unseen;
	mc_profile_add_warnings(profile, &aggregator->losses->warnings);
	publish_merged(aggregator, symbolizer);
	mc_for_each(struct mc_raw_image, image, aggregator->images) {
		if (mc_source_is_reported(aggregator, image->source))
			publish_image(image, symbolizer, !running);
	}
	publish_timeline(aggregator);
	publish_peak(aggregator);
	mc_coverage_publish(aggregator, running);
}
