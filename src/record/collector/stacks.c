/* SPDX-License-Identifier: MIT */
#include "record/collector/stacks.h"

#include "base/bytes.h"

#define FEWEST_RECENT 256
#define MOST_RECENT (1 << 16)

void mc_stacks_init(struct mc_stacks *stacks)
{
	*stacks = (struct mc_stacks){ .frames = g_array_new(FALSE, FALSE,
							    sizeof(struct mc_address_frame)) };
	mc_stack_tree_init(&stacks->tree);
}

void mc_stacks_clear(struct mc_stacks *stacks)
{
	mc_stack_tree_clear(&stacks->tree);
	g_array_unref(stacks->frames);
	g_free(stacks->frame_ids);
	g_free(stacks->recent);
}

/* GHashTable took three times as long, for each of a compiler's two million nodes. */
static uint32_t *place_of(const struct mc_stacks *stacks, const struct mc_address_frame *frame)
{
	for (uint32_t i = mc_mix(frame->generation, frame->address);; i++) {
		uint32_t *id = &stacks->frame_ids[i & stacks->frame_mask];

		if (!*id || (mc_stacks_frame(stacks, *id)->address == frame->address &&
			     mc_stacks_frame(stacks, *id)->generation == frame->generation))
			return id;
	}
}

static uint32_t frame_id(struct mc_stacks *stacks, uintptr_t address, uint32_t generation)
{
	struct mc_address_frame frame = { address, generation };
	uint32_t *id;

	if (stacks->frames->len >= stacks->frame_mask / 2) {
		stacks->frame_mask = MAX(4 * (stacks->frame_mask + 1), FEWEST_RECENT) - 1;
		g_free(stacks->frame_ids);
		stacks->frame_ids = g_new0(uint32_t, stacks->frame_mask + 1);
		for (uint32_t old = 1; old <= stacks->frames->len; old++)
			*place_of(stacks, mc_stacks_frame(stacks, old)) = old;
	}
	id = place_of(stacks, &frame);
	if (!*id)
		*id = g_array_append_val(stacks->frames, frame)->len;
	return *id;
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
	recent = &stacks->recent[mc_mix(0, (uint64_t)frame << 32 | parent) & stacks->recent_mask];
	/* A child comes after its parent, which settles most misses without a read. */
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
