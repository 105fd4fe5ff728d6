/* SPDX-License-Identifier: MIT */
/*
 * The slow walk: unwinds a stack by its modules' unwind rules.
 *
 * It runs inside malloc and inside signal handlers on small stacks. So it calls no allocator,
 * takes no lock, calls nothing that memcaller wraps, keeps errno, keeps its state in the walker
 * and checks each address before it reads.
 */
#ifndef MC_UNWIND_WALK_H
#define MC_UNWIND_WALK_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <memcaller/events.h>

/* A caller's registers as they will be when its call returns. MC_CALLER_FRAME() gives them. */
struct mc_regs {
	uintptr_t pc;
	uintptr_t sp;
	uintptr_t fp;
};

#include "unwind/arch.h"
#include "unwind/tables.h"

/* A word that the walk depended on. */
struct mc_slot {
	const uintptr_t *address;
	uintptr_t value;
};

/* The most slots that a walk of this depth records. */
#define MC_WALK_SLOTS(depth) (2 * (depth) + 8)

/*
 * When a walk is provable, its slots are a proof: any later call with the same pc and sp, whose
 * slots hold the same values, has the same frames. The address of each slot follows from pc, sp
 * and the values of the slots before it, so they are safe to read in order, up to the first that
 * differs. If the walk depended on the starting fp, that slot's address is &from->fp.
 */
struct mc_walk {
	uintptr_t *frames;     /* room for max_depth; frames[0] is the starting pc */
	struct mc_slot *slots; /* room for MC_WALK_SLOTS(max_depth), or NULL */
	unsigned int max_depth;

	unsigned int depth;
	unsigned int slot_count;
	uint32_t generation; /* the greatest among the frames' tables */
	enum memcaller_stack_end end;
	bool provable;
};

/* Takes the frame apart, so that it travels in registers. */
#define MC_FRAME_WORDS(frame) (frame).pc, (frame).sp, (frame).fp

/* Returns the tables of the module that holds the address, or NULL. */
typedef struct mc_unwind_tables *(*mc_find_tables_fn)(void *context, uintptr_t address);

/* Scratch space and remembered rules, for one walk at a time. */
struct mc_walker;

size_t mc_walker_size(void);

/* The memory must be zeroed; little of it is touched until it is needed. */
struct mc_walker *mc_walker_init(void *memory, mc_find_tables_fn find, void *context);

/* Lets it remember the rules of a large program, with zeroed memory from take() if it needs any. */
void mc_walker_enlarge(struct mc_walker *walker, void *(*take)(size_t size));

/* Drops what was learned about addresses, after a library was unloaded. */
void mc_walker_forget(struct mc_walker *walker);

/* Walks this thread's stack from a frame that is still on it. */
void mc_walk_self(struct mc_walker *walker, const struct mc_regs *from, struct mc_walk *walk);

enum mc_ancestry {
	MC_ANCESTOR_GONE,	 /* the walk passed where it would be */
	MC_ANCESTOR_CALLED,	 /* it is on the stack, with only calls in between */
	MC_ANCESTOR_INTERRUPTED, /* it is on the stack, beyond a signal frame */
	MC_ANCESTOR_UNKNOWN,	 /* the walk ended early */
};

/* Looks on this thread's stack, outwards of from, for a frame. A pc of 0 stands for any. */
enum mc_ancestry mc_walk_find(struct mc_walker *walker, const struct mc_regs *from, uintptr_t pc,
			      uintptr_t sp);

#endif /* MC_UNWIND_WALK_H */
