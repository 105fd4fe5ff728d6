/* SPDX-License-Identifier: MIT */
#include "record/samplers/owners.h"

#include <unistd.h>

#include "common/regions.h"

/* The cache starts again at this size, since rows come and go with threads. */
#define MOST_CACHED_ROWS 65536

struct mc_owners {
	GTree *blocks;
	GTree *mappings;
	GTree *ours;
	GHashTable *row_stacks;
};

struct mc_owners *mc_owners_new(void)
{
	struct mc_owners *owners = g_new(struct mc_owners, 1);

	owners->blocks = mc_regions_new();
	owners->mappings = mc_regions_new();
	owners->ours = mc_regions_new();
	owners->row_stacks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	return owners;
}

void mc_owners_free(struct mc_owners *owners)
{
	g_tree_unref(owners->blocks);
	g_tree_unref(owners->mappings);
	g_tree_unref(owners->ours);
	g_hash_table_unref(owners->row_stacks);
	g_free(owners);
}

const struct memcaller_stack *mc_owners_row_stack(struct mc_sampled_process *process, uint64_t row)
{
	GHashTable *cache = process->owners->row_stacks;
	const struct memcaller_stack *stored = g_hash_table_lookup(cache, &row);
	struct memcaller_stack stack;

	if (stored || !row || !mc_image_row_stack(process->image, row, &stack) || !stack.depth)
		return stored;
	if (g_hash_table_size(cache) >= MOST_CACHED_ROWS)
		g_hash_table_remove_all(cache);
	stored = mc_sampled_rows_stack(process->rows, &stack);
	g_hash_table_insert(cache, g_memdup2(&row, sizeof(row)), (void *)stored);
	return stored;
}

static void free_block(struct mc_owners *owners, uint64_t address)
{
	const struct mc_region *block = mc_regions_find(owners->blocks, address);

	if (block)
		mc_regions_clear(owners->blocks, block->start, block->end);
}

void mc_owners_apply(struct mc_owners *owners, const struct mc_history *record,
		     const struct memcaller_stack *stack)
{
	struct mc_region region = { .start = record->address,
				    .end = record->address + record->size,
				    .since_ns = record->time_ns,
				    .value = stack };
	uint64_t page = getpagesize();

	if (record->type != MC_HISTORY_ALLOCATED)
		region.end = (region.end + page - 1) & -page;
	switch (record->type) {
	case MC_HISTORY_ALLOCATED:
		mc_regions_set(owners->blocks, &region);
		break;
	case MC_HISTORY_FREED:
		free_block(owners, region.start);
		break;
	case MC_HISTORY_MAPPED:
		mc_regions_clear(owners->ours, region.start, region.end);
		mc_regions_set(owners->mappings, &region);
		break;
	case MC_HISTORY_UNMAPPED:
		mc_regions_clear(owners->mappings, region.start, region.end);
		break;
	case MC_HISTORY_OWN:
		mc_regions_set(owners->ours, &region);
		break;
	case MC_HISTORY_LOST:
		/* Any of them may have been released since, and no owner beats a wrong one. */
		mc_regions_clear(owners->blocks, 0, UINT64_MAX);
		mc_regions_clear(owners->mappings, 0, UINT64_MAX);
		break;
	default:
		break;
	}
}

static const struct mc_region *find_before(GTree *regions, uint64_t address, uint64_t time_ns)
{
	const struct mc_region *region = mc_regions_find(regions, address);

	return region && region->since_ns <= time_ns ? region : NULL;
}

/*
 * A fork copies nothing: the child asks its ancestors for what they had then and still have.
 * Their stacks are named again by the child's modules, since its image doesn't have theirs.
 */
struct mc_owner mc_sampled_owner(struct mc_sampled_process *process, uint64_t address)
{
	uint64_t until_ns = UINT64_MAX;

	for (const struct mc_sampled_process *holder = process; holder; holder = holder->parent) {
		const struct mc_owners *owners = holder->owners;
		const struct mc_region *region = find_before(owners->blocks, address, until_ns);
		struct mc_owner owner = { .known = true };

		if (!region && find_before(owners->ours, address, until_ns))
			return (struct mc_owner){ .known = true, .ours = true };
		if (!region)
			region = find_before(owners->mappings, address, until_ns);
		until_ns = holder->began_ns;
		if (!region)
			continue;
		owner.stack = region->value;
		if (owner.stack && holder != process)
			owner.stack = mc_process_stack(process, owner.stack, region->since_ns);
		return owner;
	}
	return (struct mc_owner){ 0 };
}
