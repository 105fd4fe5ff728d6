// SPDX-License-Identifier: MIT
/* Who owned which memory when: what perf's data addresses are matched with. */
#include "common/regions.h"
#include "read/aggregator/image.h"

void mc_blocks_record(struct mc_raw_image *image, const struct mc_block_record *record)
{
	if (!image->blocks)
		image->blocks = g_array_new(false, false, sizeof(*record));
	g_array_append_vals(image->blocks, record, 1);
}

static int order_records(const void *left, const void *right)
{
	const struct memcaller_block *a = left, *b = right;

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

/*
 * The blocks that haven't ended. Heap blocks lie within mappings and end whole, while a mapping may
 * lose any part. A region's value is its block's index.
 */
struct open_blocks {
	GArray *blocks;
	GTree *heap;
	GTree *mappings;
};

static void open_block(struct open_blocks *open, GTree *layer, struct mc_block block)
{
	struct mc_region region = { block.address, mc_saturating_add(block.address, block.size), 0,
				    GUINT_TO_POINTER(open->blocks->len) };

	if (!block.address || !block.size)
		return;
	mc_regions_set(layer, &region);
	g_array_append_val(open->blocks, block);
}

/* Ends the blocks in a range. What a mapping had outside it goes on as new blocks. */
static void release(struct open_blocks *open, GTree *layer, uint64_t start, uint64_t end,
		    uint64_t time_ns)
{
	const struct mc_region *found;

	while (start < end && (found = mc_regions_below(layer, end - 1)) && found->end > start) {
		struct mc_region region = *found;
		struct mc_block *ended = &g_array_index(open->blocks, struct mc_block,
							GPOINTER_TO_UINT(region.value));
		struct mc_block before = *ended, after;

		ended->end_ns = before.start_ns = time_ns;
		mc_regions_clear(layer, region.start, region.end);
		if (layer == open->heap)
			continue;
		after = before;
		after.address = end;
		after.size = region.end - MIN(end, region.end);
		before.size = start - MIN(start, region.start);
		open_block(open, layer, before);
		open_block(open, layer, after);
	}
}

static void play(struct open_blocks *open, const struct mc_raw_image *image,
		 const struct memcaller_block *event, const struct mc_raw_row *row,
		 struct mc_stack_map *map)
{
	uint64_t end = mc_saturating_add(event->address, event->size);
	const struct mc_region *freed = mc_regions_find(open->heap, event->address);

	if (row) {
		GTree *layer = row->tags.kind == MEMCALLER_KIND_MAP ? open->mappings : open->heap;

		release(open, layer, event->address, end, event->time_ns);
		open_block(open, layer,
			   (struct mc_block){ image->process, mc_stack_map_get(map, row->stack),
					      event->address, event->size, event->time_ns,
					      UINT64_MAX });
	} else if (freed && freed->start == event->address) {
		release(open, open->heap, freed->start, freed->end, event->time_ns);
	} else if (!event->size) {
		/* An mremap event doesn't give the old size, and no owner beats a stale one. */
		freed = mc_regions_find(open->mappings, event->address);
		if (freed)
			release(open, open->mappings, event->address, freed->end, event->time_ns);
	} else {
		release(open, open->mappings, event->address, end, event->time_ns);
		if (end == UINT64_MAX)
			release(open, open->heap, event->address, end, event->time_ns);
	}
}

void mc_blocks_publish(struct mc_profile *profile, struct mc_raw_image *image,
		       struct mc_stack_map maps[2])
{
	struct open_blocks open;

	if (!image->blocks || image->unattributed)
		return;
	open = (struct open_blocks){ profile->blocks, mc_regions_new(), mc_regions_new() };
	g_array_sort(image->blocks, order_records);
	for (unsigned int i = 0; i < image->blocks->len; i++) {
		const struct mc_block_record *record =
			&g_array_index(image->blocks, struct mc_block_record, i);
		const struct mc_raw_row *row = NULL;

		if (record->block.row && record->of_call)
			row = mc_raw_row_at(image->calls->table, record->block.row - 1);
		else if (record->block.row && image->totals)
			row = mc_totals_find(image->totals, record->block.row);
		play(&open, image, &record->block, row, &maps[record->of_call]);
	}
	g_tree_unref(open.heap);
	g_tree_unref(open.mappings);
}

static int order_blocks(const void *left, const void *right)
{
	const struct mc_block *a = left, *b = right;

	return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

void mc_blocks_sort(struct mc_profile *profile)
{
	g_array_sort(profile->blocks, order_blocks);
}
