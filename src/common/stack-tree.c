// SPDX-License-Identifier: MIT
#include "common/stack-tree.h"

#include <glib.h>

#include "common/hash.h"

#define FIRST_CAPACITY 64

void mc_stack_tree_init(struct mc_stack_tree *tree)
{
	*tree = (struct mc_stack_tree){ 0 };
	mc_stack_tree_append(tree, 0, 0);
}

void mc_stack_tree_clear(struct mc_stack_tree *tree)
{
	g_free(tree->nodes);
	g_free(tree->buckets);
	*tree = (struct mc_stack_tree){ 0 };
}

uint32_t mc_stack_tree_append(struct mc_stack_tree *tree, uint32_t parent, uint32_t frame)
{
	if (tree->count == tree->capacity) {
		tree->capacity = MAX(2 * tree->capacity, FIRST_CAPACITY);
		tree->nodes = g_renew(struct mc_stack_node, tree->nodes, tree->capacity);
	}
	tree->nodes[tree->count] = (struct mc_stack_node){ parent, frame };
	return tree->count++;
}

/* The bucket that holds the node, or else the free one where it belongs. */
static uint32_t *bucket_of(const struct mc_stack_tree *tree, struct mc_stack_node wanted)
{
	for (uint32_t i = mc_hash(0, (uint64_t)wanted.frame << 32 | wanted.parent);; i++) {
		uint32_t *bucket = &tree->buckets[i & tree->mask];
		const struct mc_stack_node *node = &tree->nodes[*bucket];

		if (!*bucket || (node->parent == wanted.parent && node->frame == wanted.frame))
			return bucket;
	}
}

/* Appended nodes are indexed only when a search needs them. The table stays under half full. */
static void update_index(struct mc_stack_tree *tree)
{
	if (tree->mask != 2 * tree->capacity - 1) {
		g_free(tree->buckets);
		tree->mask = 2 * tree->capacity - 1;
		tree->buckets = g_new0(uint32_t, (size_t)tree->mask + 1);
		tree->indexed = 1;
	}
	for (; tree->indexed < tree->count; tree->indexed++) {
		uint32_t *bucket = bucket_of(tree, tree->nodes[tree->indexed]);

		if (!*bucket)
			*bucket = tree->indexed;
	}
}

uint32_t mc_stack_tree_child(struct mc_stack_tree *tree, uint32_t parent, uint32_t frame)
{
	update_index(tree);
	return *bucket_of(tree, (struct mc_stack_node){ parent, frame })
		       ?: mc_stack_tree_append(tree, parent, frame);
}

unsigned int mc_stack_tree_frames(const struct mc_stack_tree *tree, uint32_t node, uint32_t *frames,
				  unsigned int room)
{
	unsigned int depth = 0;

	for (; node && depth < room; node = tree->nodes[node].parent)
		frames[depth++] = tree->nodes[node].frame;
	return depth;
}
