/* SPDX-License-Identifier: MIT */
#include "record/samplers/owners.h"

#include <unistd.h>

#include "common/regions.h"

struct mc_owners {
	GTree *blocks;
	GTree *mappings;
	GTree *ours;
};

struct mc_owners *mc_owners_new(void)
{
	struct mc_owners *owners = g_new(struct mc_owners, 1);

	owners->blocks = mc_regions_new();
	owners->mappings = mc_regions_new();
	owners->ours = mc_regions_new();
	return owners;
}

void mc_owners_free(struct mc_owners *owners)
{
	g_tree_unref(owners->blocks);
	g_tree_unref(owners->mappings);
	g_tree_unref(owners->ours);
	g_free(owners);
}

mc_stack_id mc_owners_row_stack(struct mc_sampled_process *process, uint64_t row)
{
	const struct mc_rows *rows = &process->image->rows;
	uintptr_t frames[MEMCALLER_MAX_DEPTH];
	struct memcaller_stack stack;

	if (!row)
		return 0;
	stack = mc_stacks_get(&rows->stacks, mc_rows_definition(rows, row)->stack, frames);
	return stack.depth ? mc_sampled_rows_stack(process->rows, &stack) : 0;
}

static void free_block(struct mc_owners *owners, uint64_t address)
{
	const struct mc_region *block = mc_regions_find(owners->blocks, address);

	if (block)
		mc_regions_clear(owners->blocks, block->start, block->end);
}

void mc_owners_apply(struct mc_owners *owners, const struct mc_history_entry *record,
		     mc_stack_id stack)
{
	struct mc_region region = { .start = record->address,
				    .end = record->address + record->size,
				    .since_ns = record->time_ns,
				    .value = GUINT_TO_POINTER(stack) };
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
		owner.stack = GPOINTER_TO_UINT(region->value);
		if (owner.stack && holder != process) {
			uintptr_t frames[MEMCALLER_MAX_DEPTH];
			struct memcaller_stack stack = mc_stacks_get(
				mc_sampled_rows_stacks(holder->rows), owner.stack, frames);

			owner.stack = mc_process_stack(process, &stack, region->since_ns);
		}
		return owner;
	}
	return (struct mc_owner){ 0 };
}
