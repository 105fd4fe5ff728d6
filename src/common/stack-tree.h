/* SPDX-License-Identifier: MIT */
/*
 * Stacks as a tree: a stack is the node of its innermost frame, and its callers are that node's
 * ancestors. Stacks share their outer frames, so each new one adds only a few nodes.
 *
 * A frame is an index into a table that the tree's user keeps. A node's id is its index. Node 0 is
 * the empty stack, and a parent's id is less than its child's, so one pass up the ids computes what
 * nodes inherit, and one pass down sums what lies below each.
 */
#ifndef MC_COMMON_STACK_TREE_H
#define MC_COMMON_STACK_TREE_H

#include <stdint.h>

struct mc_stack_node {
	uint32_t parent;
	uint32_t frame;
};

struct mc_stack_tree {
	struct mc_stack_node *nodes; /* moves as it grows */
	uint32_t count;		     /* with node 0 */
	uint32_t capacity;
	/* A hash table of the nodes below this id, but for those right after their parent. */
	uint32_t indexed;
	uint32_t entries;
	uint32_t mask;
	uint32_t *buckets;
};

void mc_stack_tree_init(struct mc_stack_tree *tree);
void mc_stack_tree_clear(struct mc_stack_tree *tree);

/* The node for this frame called from the parent, which is added if it is new. */
uint32_t mc_stack_tree_child(struct mc_stack_tree *tree, uint32_t parent, uint32_t frame);

/* Adds a node with no search. It is for copying a tree, and a duplicate stays a separate node. */
uint32_t mc_stack_tree_append(struct mc_stack_tree *tree, uint32_t parent, uint32_t frame);

/* Stores up to "room" of a stack's frames, innermost first, and returns how many. */
unsigned int mc_stack_tree_frames(const struct mc_stack_tree *tree, uint32_t node, uint32_t *frames,
				  unsigned int room);

#endif /* MC_COMMON_STACK_TREE_H */
