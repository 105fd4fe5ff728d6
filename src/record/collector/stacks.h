/* SPDX-License-Identifier: MIT */
/* The stacks of one process, as a tree whose frames are return addresses. */
#ifndef MC_RECORD_COLLECTOR_STACKS_H
#define MC_RECORD_COLLECTOR_STACKS_H

#include <glib.h>
#include <memcaller/events.h>

#include "common/stack-tree.h"

/* A node, and why the stack ends. 0 is no stack. */
typedef uint32_t mc_stack_id;

#define MC_STACK_END_BITS 3
#define MC_MOST_NODES (UINT32_MAX >> MC_STACK_END_BITS)

struct mc_address_frame {
	uintptr_t address;
	uint32_t generation;
};

struct mc_stacks {
	struct mc_stack_tree tree;
	GArray *frames;	     /* struct mc_address_frame, by id less 1 */
	uint32_t *frame_ids; /* by a hash of the frame */
	uint32_t frame_mask;
	uint32_t *recent; /* nodes, by a hash of their parent and frame */
	uint32_t recent_mask;
};

static inline mc_stack_id mc_stack_of(uint32_t node, enum memcaller_stack_end end)
{
	return node << MC_STACK_END_BITS | end;
}

static inline uint32_t mc_stack_node(mc_stack_id stack)
{
	return stack >> MC_STACK_END_BITS;
}

static inline enum memcaller_stack_end mc_stack_end(mc_stack_id stack)
{
	return stack & ((1 << MC_STACK_END_BITS) - 1);
}

void mc_stacks_init(struct mc_stacks *stacks);
void mc_stacks_clear(struct mc_stacks *stacks);

static inline const struct mc_address_frame *mc_stacks_frame(const struct mc_stacks *stacks,
							     uint32_t id)
{
	return &g_array_index(stacks->frames, struct mc_address_frame, id - 1);
}

/* Equal stacks get one id. */
mc_stack_id mc_stacks_intern(struct mc_stacks *stacks, const struct memcaller_stack *stack);

/*
 * The node for an address called from the parent. Only recent nodes are searched, which keeps
 * millions of them cheap, so equal stacks may get different nodes. Returns 0 if the tree is full.
 */
uint32_t mc_stacks_add(struct mc_stacks *stacks, uint32_t parent, uintptr_t address,
		       uint32_t generation);

struct memcaller_stack mc_stacks_get(const struct mc_stacks *stacks, mc_stack_id stack,
				     uintptr_t frames[MEMCALLER_MAX_DEPTH]);

#endif /* MC_RECORD_COLLECTOR_STACKS_H */
