/* SPDX-License-Identifier: MIT */
/*
 * A walk's state, and the step from a frame to its caller.
 *
 * The proof is built from where each register's value came from. A saved register is only an
 * address until some rule needs it; then its word becomes a slot. So the slots hold exactly what
 * the frames depended on: a frame pointer is among them when a frame's size varies, and not when
 * the register merely held data.
 */
#ifndef MC_UNWIND_WALKER_H
#define MC_UNWIND_WALKER_H

#include "unwind/shortcuts.h"
#include "unwind/stack.h"

enum mc_provenance {
	MC_LOST,
	MC_PROVED,	/* follows from the starting pc and sp, and the slots so far */
	MC_SAVED,	/* the value is the proved address of the stack word that holds it */
	MC_STARTING_FP, /* the value is &from->fp */
	MC_UNPROVED,
};

struct mc_register {
	uintptr_t value;
	enum mc_provenance origin;
};

struct mc_walker {
	mc_find_tables_fn find;
	void *context;
	struct mc_stack_reader stack;

	/* The current frame. Its pc and sp are always at hand. */
	struct mc_register registers[MC_COLUMNS];
	bool interrupted;
	bool only_sp_and_fp; /* a shortcut has made the other registers stale */
	bool thorough;	     /* take no shortcut */

	struct mc_slot *next_slot;
	struct mc_slot *slots_end;
	bool provable;
	uint32_t generation;

	/* Why the last step failed. */
	enum memcaller_stack_end end;
	bool lacked_register;
	enum mc_row_status verdict;

	struct mc_register next[MC_COLUMNS];
	uintptr_t captured[MC_COLUMNS];
	struct mc_rule_search search;
	struct mc_shortcuts shortcuts;
};

/* The current frame, as a stack stores it. */
static inline uintptr_t mc_walker_frame(const struct mc_walker *walker)
{
	return walker->registers[MC_PC].value + walker->interrupted;
}

/* Moves to the caller, or says why not. */
bool mc_walker_step(struct mc_walker *walker);

/* Steps until the stack ends or max_depth frames are stored. Returns their number. */
unsigned int mc_walker_collect(struct mc_walker *walker, uintptr_t *frames, unsigned int max_depth);

#endif /* MC_UNWIND_WALKER_H */
