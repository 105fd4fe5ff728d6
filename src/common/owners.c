/* SPDX-License-Identifier: MIT */
#include "common/owners.h"

void mc_owners_init(struct mc_owners *owners, const struct mc_owners *parent, uint64_t forked_ns)
{
	*owners = (struct mc_owners){ .parent = parent, .forked_ns = forked_ns };
	for (enum mc_owner_layer layer = 0; layer < MC_OWNER_LAYERS; layer++)
		owners->layers[layer] = mc_regions_new();
}

void mc_owners_clear(struct mc_owners *owners)
{
	for (enum mc_owner_layer layer = 0; layer < MC_OWNER_LAYERS; layer++)
		g_tree_unref(owners->layers[layer]);
}

/* Unlike a mapping, a block ends whole: a piece of it would outlast its release. */
static void end_blocks(GTree *blocks, uint64_t start, uint64_t end)
{
	const struct mc_region *block;

	while (start < end && (block = mc_regions_below(blocks, end - 1)) && block->end > start)
		mc_regions_clear(blocks, block->start, block->end);
}

void mc_owners_play(struct mc_owners *owners, enum mc_history_type type,
		    const struct mc_region *range)
{
	GTree *blocks = owners->layers[MC_OWNER_BLOCK], *ours = owners->layers[MC_OWNER_MEMCALLER];
	GTree *mappings = owners->layers[MC_OWNER_MAPPING];

	switch (type) {
	case MC_HISTORY_ALLOCATED:
		end_blocks(blocks, range->start, range->end);
		mc_regions_set(blocks, range);
		break;
	case MC_HISTORY_FREED:
		end_blocks(blocks, range->start, range->end);
		break;
	case MC_HISTORY_MAPPED:
		mc_regions_clear(ours, range->start, range->end);
		mc_regions_set(mappings, range);
		break;
	case MC_HISTORY_UNMAPPED:
		mc_regions_clear(mappings, range->start, range->end);
		break;
	case MC_HISTORY_OWN:
		mc_regions_set(ours, range);
		break;
	case MC_HISTORY_LOST:
		/* Any of them may have been released unseen, and would give a wrong owner. */
		g_tree_remove_all(blocks);
		g_tree_remove_all(mappings);
		break;
	default:
		break;
	}
}

void mc_owners_release(struct mc_owners *owners, uint64_t start, uint64_t end)
{
	const struct mc_region *block = mc_regions_find(owners->layers[MC_OWNER_BLOCK], start);
	const struct mc_region *mapping = mc_regions_find(owners->layers[MC_OWNER_MAPPING], start);
	struct mc_region range = { .start = start, .end = end };

	if (start == end && mapping)
		range.end = mapping->end;
	if (block && block->start == start)
		end_blocks(owners->layers[MC_OWNER_BLOCK], start, block->end);
	else
		mc_owners_play(owners, end == UINT64_MAX ? MC_HISTORY_LOST : MC_HISTORY_UNMAPPED,
			       &range);
}

struct mc_owner mc_owners_find(const struct mc_owners *owners, uint64_t address)
{
	uint64_t until_ns = UINT64_MAX;

	for (int depth = 0; owners && depth <= MC_OWNERS_MOST_ANCESTORS; depth++) {
		for (enum mc_owner_layer layer = 0; layer < MC_OWNER_LAYERS; layer++) {
			const struct mc_region *region =
				mc_regions_find(owners->layers[layer], address);

			if (region && region->since_ns <= until_ns)
				return (struct mc_owner){ region, layer, owners };
		}
		until_ns = owners->forked_ns;
		owners = owners->parent;
	}
	return (struct mc_owner){ 0 };
}
