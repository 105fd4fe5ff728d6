/* SPDX-License-Identifier: MIT */
#include "record/collector/stacks.h"

#include "common/hash.h"

#define FEWEST_RECENT 256
#define MOST_RECENT (1 << 18)

static guint hash_frame(const void *data)
{
	const struct mc_address_frame *frame = data;

	return mc_hash(frame->generation, frame->address);
}

static gboolean same_frame(const void *left, const void *right)
{
	const struct mc_address_frame *a = left, *b = right;

	return a->address == b->address && a->generation == b->generation;
}

void mc_stacks_init(struct mc_stacks *stacks)
{
	*stacks = (struct mc_stacks){ .frames = g_ptr_array_new_with_free_func(g_free),
				      .frame_set = g_hash_table_new(hash_frame, same_frame) };
	mc_stack_tree_init(&stacks->tree);
}

void mc_stacks_clear(struct mc_stacks *stacks)
{
	mc_stack_tree_clear(&stacks->tree);
	g_hash_table_unref(stacks->frame_set);
	g_ptr_array_unref(stacks->frames);
	g_free(stacks->recent);
}

static uint32_t frame_id(struct mc_stacks *stacks, uintptr_t address, uint32_t generation)
{
	struct mc_address_frame like = { address, generation, stacks->frames->len + 1 };
	struct mc_address_frame *frame = g_hash_table_lookup(stacks->frame_set, &like);

	if (!frame) {
		frame = g_memdup2(&like, sizeof(like));
		g_ptr_array_add(stacks->frames, frame);
		g_hash_table_add(stacks->frame_set, frame);
	}
	return frame->id;
}

mc_stack_id mc_stacks_intern(struct mc_stacks *stacks, const struct memcaller_stack *stack)
{
	uint32_t node = 0;

	for (unsigned int i = stack->depth; i--;)
		node = mc_stack_tree_child(&stacks->tree, node,
					   frame_id(stacks, stack->frames[i], stack->generation));
	return mc_stack_of(node, stack->end);
}

uint32_t mc_stacks_add(struct mc_stacks *stacks, uint32_t parent, uintptr_t address,
		       uint32_t generation)
{
	struct mc_stack_tree *tree = &stacks->tree;
	uint32_t frame = frame_id(stacks, address, generation), *recent;

	if (tree->count == MC_MOST_NODES)
		return 0;
	if (tree->count > stacks->recent_mask && stacks->recent_mask + 1 < MOST_RECENT) {
		stacks->recent_mask = MAX(4 * (stacks->recent_mask + 1), FEWEST_RECENT) - 1;
		g_free(stacks->recent);
		stacks->recent = g_new0(uint32_t, stacks->recent_mask + 1);
	}
	recent = &stacks->recent[mc_hash(0, (uint64_t)frame << 32 | parent) & stacks->recent_mask];
	/* A child comes after its parent, so the newest node has none, and most misses are plain.
	 */
	if (parent == tree->count - 1 || *recent <= parent ||
	    tree->nodes[*recent].parent != parent || tree->nodes[*recent].frame != frame)
		*recent = mc_stack_tree_append(tree, parent, frame);
	return *recent;
}

struct memcaller_stack mc_stacks_get(const struct mc_stacks *stacks, mc_stack_id stack,
				     uintptr_t frames[MEMCALLER_MAX_DEPTH])
{
	struct memcaller_stack flat = { .frames = frames, .end = mc_stack_end(stack) };
	uint32_t ids[MEMCALLER_MAX_DEPTH];

	flat.depth =
		mc_stack_tree_frames(&stacks->tree, mc_stack_node(stack), ids, MEMCALLER_MAX_DEPTH);
	for (unsigned int i = 0; i < flat.depth; i++) {
		frames[i] = mc_stacks_frame(stacks, ids[i])->address;
		flat.generation = mc_stacks_frame(stacks, ids[i])->generation;
	}
	return flat;
}
