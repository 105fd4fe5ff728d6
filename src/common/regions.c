/* SPDX-License-Identifier: MIT */
#include "common/regions.h"

#include "common/containers.h"

static int by_end(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const struct mc_region *a = left, *b = right;

	return MC_COMPARE(a->end, b->end);
}

GTree *mc_regions_new(void)
{
	return g_tree_new_full(by_end, NULL, g_free, NULL);
}

static struct mc_region *first_ending_after(GTree *regions, uint64_t address)
{
	GTreeNode *node = g_tree_upper_bound(regions, &(struct mc_region){ .end = address });

	return node ? g_tree_node_key(node) : NULL;
}

static void insert(GTree *regions, const struct mc_region *region)
{
	g_tree_insert(regions, g_memdup2(region, sizeof(*region)), NULL);
}

void mc_regions_clear(GTree *regions, uint64_t start, uint64_t end)
{
	struct mc_region *region;

	while (start < end && (region = first_ending_after(regions, start)) &&
	       region->start < end) {
		struct mc_region before = *region;

		if (region->end > end)
			region->start = end;
		else
			g_tree_remove(regions, region);
		before.end = start;
		if (before.start < before.end)
			insert(regions, &before);
	}
}

void mc_regions_set(GTree *regions, const struct mc_region *region)
{
	if (region->start >= region->end)
		return;
	mc_regions_clear(regions, region->start, region->end);
	insert(regions, region);
}

const struct mc_region *mc_regions_find(GTree *regions, uint64_t address)
{
	const struct mc_region *region = first_ending_after(regions, address);

	return region && region->start <= address ? region : NULL;
}

const struct mc_region *mc_regions_below(GTree *regions, uint64_t address)
{
	GTreeNode *node = g_tree_upper_bound(regions, &(struct mc_region){ .end = address });

	if (!node || ((struct mc_region *)g_tree_node_key(node))->start > address)
		node = node ? g_tree_node_previous(node) : g_tree_node_last(regions);
	return node ? g_tree_node_key(node) : NULL;
}

GTree *mc_regions_copy(GTree *regions)
{
	GTree *copy = mc_regions_new();

	for (GTreeNode *node = g_tree_node_first(regions); node; node = g_tree_node_next(node))
		insert(copy, g_tree_node_key(node));
	return copy;
}
