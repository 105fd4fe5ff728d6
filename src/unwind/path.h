/* SPDX-License-Identifier: MIT */
/*
 * The path: a thread's latest stack, kept so that the next one is walked only where it differs.
 *
 * Consecutive calls share most of their outer frames. A walk that reaches a frame of the path, with
 * the same pc and sp, checks the return addresses and frame pointers that led outwards from there.
 * If they are as they were, the rest of the stack is the path's. All of them lie on the thread's
 * own stack, which stays readable, so they may be checked in any order.
 *
 * Each frame carries a fingerprint of itself and its callers, so a stack's costs nothing either.
 * A path belongs to one thread at a time.
 */
#ifndef MC_UNWIND_PATH_H
#define MC_UNWIND_PATH_H

#include "base/hash-table.h"
#include "unwind/walk.h"

struct mc_path_frame {
	uintptr_t pc;
	uintptr_t sp; /* 0 if no walk may join the path here */
	/* The rest covers its callers too. */
	uintptr_t fp;		   /* the value that they depend on, or 0 */
	struct mc_slot *saved_fps; /* the saved ones that they depend on */
	uint32_t generation;
	struct mc_fingerprint fingerprint;
};

/* The innermost frame is at "top", and the outermost at max_depth - 1. */
struct mc_path {
	struct mc_path_frame *frames;
	struct mc_slot *returns; /* each frame's return address */
	struct mc_step *steps;	 /* of the walk that is under way */
	unsigned int top, max_depth;
	enum memcaller_stack_end end;
	uintptr_t stack_top;
	uint64_t rules; /* where the walker had those of the last four steps */
};

size_t mc_path_size(unsigned int max_depth);
void mc_path_init(struct mc_path *path, void *memory, unsigned int max_depth);

/* After a library was unloaded, or an update was left half done. */
static inline void mc_path_forget(struct mc_path *path)
{
	path->top = path->max_depth;
}

/*
 * Makes the path this thread's stack, and returns how many frames had to be walked. Returns 0, and
 * changes nothing, at a frame that only mc_walk_self() can step from.
 */
unsigned int mc_path_follow(struct mc_path *path, struct mc_walker *walker,
			    const struct mc_regs *from);

/* Takes path->rules from an earlier time that the walk which may come next was made. */
void mc_path_prefetch(const struct mc_walker *walker, uint64_t rules);

void mc_path_set(struct mc_path *path, const struct mc_walk *walk);

#endif /* MC_UNWIND_PATH_H */
