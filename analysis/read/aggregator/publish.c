// SPDX-License-Identifier: MIT
/*
 * From entries to a profile's rows. A process that is over goes there by way
 * of aggregator->settled, where its stacks are modules and offsets: they then merge with those of
 * other processes, so many traces take the memory of their distinct stacks.
 */
#include <string.h>

#include "read/aggregator/image.h"

struct publisher {
	struct mc_aggregator *aggregator;
	struct mc_profile *into;
	mc_stack_namer *name;
	void *namer;
};

/* An mc_stack_namer whose frames are no more than sites. */
static struct mc_stack keep_sites(void *settled, const struct mc_site *sites, size_t count,
				  enum memcaller_stack_end end)
{
	const struct mc_frame *frames[MEMCALLER_MAX_DEPTH];

	for (size_t i = 0; i < count; i++)
		frames[i] =
			mc_profile_frame(settled, &(struct mc_frame){ .module = sites[i].module,
								      .offset = sites[i].offset });
	return (struct mc_stack){ mc_profile_descend(settled, 0, frames, count), end };
}

static struct mc_stack name_raw(struct publisher *publisher, struct mc_aggregator_image *image,
				struct mc_raw_stack *stack)
{
	struct mc_site sites[MEMCALLER_MAX_DEPTH];

	if (!stack)
		return (struct mc_stack){ 0 };
	if (!stack->is_named || stack->named_with != image->distinct_mappings) {
		mc_image_locate(image, &stack->addresses, sites);
		stack->named = publisher->name(publisher->namer, sites, stack->addresses.depth,
					       stack->addresses.end);
		stack->is_named = true;
		stack->named_with = image->distinct_mappings;
	}
	return stack->named;
}

/* Kernel frames are known by name alone, so they are the same in both profiles. */
static struct mc_stack under_kernel(struct publisher *publisher, const char *names,
				    struct mc_stack user)
{
	g_auto(GStrv) functions = g_strsplit(names, "\n", 0);
	g_autoptr(GPtrArray) frames = g_ptr_array_new();

	for (char **function = functions; *function && frames->len < MEMCALLER_MAX_DEPTH;
	     function++) {
		if (**function)
			g_ptr_array_add(frames, (void *)mc_profile_kernel_frame(publisher->into,
										*function, 0));
	}
	user.node = mc_profile_descend(publisher->into, user.node,
				       (const struct mc_frame **)frames->pdata, frames->len);
	return user;
}

static void publish_entry(void *data, struct mc_aggregator_image *image, struct mc_entry *entry)
{
	struct publisher *publisher = data;
	struct mc_aggregator *aggregator = publisher->aggregator;
	const struct mc_process *process = mc_image_process(aggregator, image);
	struct mc_thread thread = { .process = process, .name = entry->thread, .tid = entry->tid };
	struct mc_tags tags = {
		.kind = entry->kind,
		.op = entry->op ?: "unknown",
		.scope = entry->scope,
		.overflow = entry->flags & MEMCALLER_TOTALS_OVERFLOW,
		.estimated = entry->flags & MEMCALLER_TOTALS_ESTIMATED,
		.host = process->host,
	};
	struct mc_stack stack = name_raw(publisher, image, entry->stack);
	struct mc_stack owner = name_raw(publisher, image, entry->owner);
	struct mc_profile *into = publisher->into;
	uint64_t metrics[MC_METRIC_COUNT];
	struct mc_histogram sizes = { 0 };

	if (!image->spare) {
		tags.process = process;
		tags.thread = mc_profile_thread(aggregator->profile, &thread);
	}
	if (!entry->row)
		mc_calls_settle_peak(image->calls, entry);
	memcpy(metrics, entry->metrics, sizeof(metrics));
	/* A filter hides the allocations that came between a block's and its free. */
	if (!entry->row && image->filtered)
		metrics[MC_METRIC_TEMPORARY] = 0;
	mc_totals_in_window(aggregator, image, entry, metrics, &sizes);
	if (entry->kernel_stack)
		stack = under_kernel(publisher, entry->kernel_stack, stack);
	if (metrics[MC_METRIC_CALLS] || metrics[MC_METRIC_BYTES] || metrics[MC_METRIC_LIVE_BYTES] ||
	    metrics[MC_METRIC_TEMPORARY]) {
		struct mc_row *row =
			mc_profile_row_for(into, mc_profile_tags(into, &tags), stack, owner);

		mc_metrics_add(row->metrics, metrics);
		mc_row_add_sizes(into, row, &sizes);
		mc_row_add_held(into, row, mc_piles_highest(&image->piles, entry->row));
	}
	mc_histogram_clear(&sizes);
}

/* The last time, the rows take the place of the entries in memory. */
static void publish_image(struct publisher *publisher, struct mc_aggregator_image *image, bool last)
{
	mc_image_sort_mappings(image);
	mc_totals_flush_round(publisher->aggregator, image);
	if (last)
		mc_image_drain(image, publish_entry, publisher);
	for (unsigned int i = 0; image->entries && i < image->entries->len; i++)
		publish_entry(publisher, image, image->entries->pdata[i]);
}

/* Whether no other trace can have anything to add to the image's entries. */
static bool is_over(const struct mc_aggregator *aggregator, struct mc_aggregator_image *image)
{
	struct mc_site sites[MEMCALLER_MAX_DEPTH];
	GHashTableIter stacks;
	void *stack;

	if (!image->entries || !image->described || !image->end_ns || aggregator->keep_blocks ||
	    (image->rows &&
	     (image->rows_seen != image->rows_sent || aggregator->window.has_start)) ||
	    (image->calls && image->calls_seen < image->calls_sent))
		return false;
	g_hash_table_iter_init(&stacks, image->stacks);
	while (g_hash_table_iter_next(&stacks, &stack, NULL)) {
		/* A live view may have named it, for the other profile. */
		((struct mc_raw_stack *)stack)->is_named = false;
		if (!mc_image_locate(image, stack, sites))
			return false;
	}
	return true;
}

void mc_image_settle(struct mc_aggregator *aggregator, struct mc_aggregator_image *image)
{
	struct publisher publisher = { aggregator, aggregator->settled, keep_sites,
				       aggregator->settled };

	if (!is_over(aggregator, image))
		return;
	image->totals_final |= image->rows != NULL;
	publish_image(&publisher, image, true);
}

void mc_aggregator_next_trace(struct mc_aggregator *aggregator)
{
	for (unsigned int i = 0; i < aggregator->unsettled->len; i++) {
		struct mc_aggregator_image *image = aggregator->unsettled->pdata[i];

		image->listed = false;
		/* A foreign process belongs to one trace, so its blocks will never be freed now. */
		if (image->source == MC_SOURCE_FOREIGN && image->calls)
			mc_live_clear(&image->calls->live[0]);
		mc_image_settle(aggregator, image);
	}
	g_ptr_array_set_size(aggregator->unsettled, 0);
	aggregator->trace++;
}

static struct mc_stack name_settled(struct publisher *publisher, struct mc_stack stack)
{
	struct mc_site sites[MEMCALLER_MAX_DEPTH] = { 0 };
	g_autoptr(GString) kernel = NULL;
	size_t count = 0;

	if (!stack.node)
		return stack;
	mc_for_each_node(node, publisher->aggregator->settled, stack.node) {
		const struct mc_frame *frame = mc_node_frame(publisher->aggregator->settled, node);

		if (!frame->function) {
			sites[count++] = (struct mc_site){ frame->module, frame->offset };
			continue;
		}
		kernel = kernel ?: g_string_new(NULL);
		g_string_append_printf(kernel, "%s\n", frame->function);
	}
	stack = publisher->name(publisher->namer, sites, count, stack.end);
	return kernel ? under_kernel(publisher, kernel->str, stack) : stack;
}

static void publish_settled(struct publisher *publisher)
{
	const struct mc_profile *settled = publisher->aggregator->settled;
	struct mc_profile *profile = publisher->into;

	profile->complete = settled->complete;
	profile->unseen = settled->unseen;
	mc_profile_add_warnings(profile, &settled->warnings);
	for (unsigned int i = 0; i < settled->rows->len; i++) {
		const struct mc_row *more = mc_profile_row(settled, i);
		struct mc_histogram sizes = mc_row_sizes(settled, more);
		struct mc_row *row = mc_profile_row_for(
			profile, mc_profile_tags(profile, more->tags),
			name_settled(publisher, more->stack), name_settled(publisher, more->owner));

		mc_metrics_add(row->metrics, more->metrics);
		mc_row_add_sizes(profile, row, &sizes);
		mc_row_add_held(profile, row, mc_row_held(settled, more));
	}
}

/* A process's heap goes in the bucket after its end, so that the last one shows what was left. */
static void publish_timeline(struct mc_aggregator *aggregator)
{
	enum mc_source source =
		aggregator->sources[MC_SOURCE_OWN].span.set ? MC_SOURCE_OWN : MC_SOURCE_FOREIGN;
	struct mc_timeline *timeline = &aggregator->profile->timeline;

	*timeline = aggregator->sources[source].timeline;
	for (unsigned int i = 0; timeline->length && i < aggregator->images->len; i++) {
		const struct mc_aggregator_image *image = aggregator->images->pdata[i];
		int64_t next = (image->end_ns - timeline->start_ns) / timeline->width_ns + 1;

		if (image->end_ns < timeline->start_ns)
			next = 0;
		if (image->end_ns && next < timeline->length)
			timeline->buckets[next].heap_change -= image->heap_bytes;
	}
	mc_timeline_settle(timeline);
}

void mc_aggregator_publish(struct mc_aggregator *aggregator, mc_stack_namer *name, void *namer,
			   bool running)
{
	struct mc_profile *profile = aggregator->profile;
	struct publisher publisher = { aggregator, profile, name, namer };

	mc_profile_reset_rows(profile);
	mc_warnings_clear(&profile->warnings);
	g_array_set_size(profile->findings, 0);
	g_array_set_size(profile->blocks, 0);
	publish_settled(&publisher);
	for (unsigned int i = 0; i < aggregator->images->len; i++) {
		struct mc_aggregator_image *image = aggregator->images->pdata[i];

		if (!mc_source_is_reported(aggregator, image->source))
			continue;
		publish_image(&publisher, image, !running && !image->blocks);
		mc_blocks_publish(profile, image);
	}
	mc_blocks_sort(profile);
	publish_timeline(aggregator);
	mc_peak_publish(aggregator);
	mc_coverage_publish(aggregator, running);
}
