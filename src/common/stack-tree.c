// SPDX-License-Identifier: MIT
#include "common/stack-tree.h"

#include <glib.h>
#include <stdbool.h>

#include "common/hash.h"

#define FIRST_CAPACITY 64
/* Odd, so that it reaches every bucket, and long, so that it leaves a full stretch at once. */
#define STRIDE 0x9e3779b9u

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

/*
 * The bucket for each attempt. The first lies by the parent's id, so it is in the cache if the
 * parent is a recent or a busy one. The rest are anywhere, so that a parent's children don't crowd.
 */
static uint32_t *bucket_for(const struct mc_stack_tree *tree, struct mc_stack_node node,
			    uint32_t attempt)
{
	uint32_t hash = mc_mix(0, (uint64_t)node.frame << 32 | node.parent);

	return &tree->buckets[(attempt ? hash + attempt * STRIDE : node.parent + (hash >> 28)) &
			      tree->mask];
}

/* Appended nodes are indexed only when a search needs them. The table stays under half full. */
static void update_index(struct mc_stack_tree *tree)
{
	for (; tree->indexed < tree->count; tree->indexed++) {
		uint32_t *bucket, attempt = 0;

		if (2 * tree->entries >= tree->mask) {
			g_free(tree->buckets);
			tree->mask = MAX(4 * tree->mask + 3, FIRST_CAPACITY - 1);
			tree->buckets = g_new0(uint32_t, (size_t)tree->mask + 1);
			tree->indexed = tree->entries = 0;
		}
		if (!tree->indexed || tree->nodes[tree->indexed].parent == tree->indexed - 1)
			continue;
		do
			bucket = bucket_for(tree, tree->nodes[tree->indexed], attempt++);
		while (*bucket);
		*bucket = tree->indexed;
		tree->entries++;
	}
}

static bool is_node(const struct mc_stack_tree *tree, uint32_t id, struct mc_stack_node node)
{
	return tree->nodes[id].parent == node.parent && tree->nodes[id].frame == node.frame;
}

/* A new stack's nodes are added in a row, so most nodes follow their parent and need no hashing. */
uint32_t mc_stack_tree_child(struct mc_stack_tree *tree, uint32_t parent, uint32_t frame)
{
	struct mc_stack_node wanted = { parent, frame };

	if (parent + 1 == tree->count)
		return mc_stack_tree_append(tree, parent, frame);
	if (is_node(tree, parent + 1, wanted))
		return parent + 1;
	update_index(tree);
	for (uint32_t attempt = 0, id; (id = *bucket_for(tree, wanted, attempt)); attempt++) {
		if (is_node(tree, id, wanted))
			return id;
	}
	return mc_stack_tree_append(tree, parent, frame);
}

unsigned int mc_stack_tree_frames(const struct mc_stack_tree *tree, uint32_t node, uint32_t *frames,
				  unsigned int room)
{
	unsigned int depth = 0;

	for (; node && depth < room; node = tree->nodes[node].parent)
		frames[depth++] = tree->nodes[node].frame;
	return depth;
}
