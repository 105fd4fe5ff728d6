/* SPDX-License-Identifier: MIT */
/*
 * Live bytes and the peak.
 *
 * Each lane keeps its own part of the heap's size, and shares it once it passes 32 KiB. So
 * one thread always knows the exact size, and several know it to within that much for each other
 * lane. A new peak raises an epoch, and rows save their share of it lazily: see mc_live_counts.
 */
#ifndef MC_RUNTIME_HEAP_H
#define MC_RUNTIME_HEAP_H

#include "runtime/call.h"
#include "runtime/blocks.h"

void mc_heap_reset(void);

/* Counts an exact, untimed and successful allocation. */
void mc_heap_count(enum mc_op op, uintptr_t block, size_t size, uintptr_t pc, uintptr_t sp,
		   uintptr_t fp);

/* Makes a block live, for a row of any lane. */
void mc_heap_track(struct mc_lane *lane, uintptr_t address, bool pool, struct mc_block block);

/* Retires a block, if it is known, and returns it. */
struct mc_block mc_heap_release(struct mc_region *region, uintptr_t address, bool pool,
				uintptr_t pc, uintptr_t sp, uintptr_t fp);

/*
 * While an allocator is running, says whether this call is its own doing, such as operator new's
 * malloc. It isn't if a signal handler made it, or if the allocator was left by longjmp.
 */
bool mc_heap_is_nested(uintptr_t pc, uintptr_t sp, uintptr_t fp);

#endif /* MC_RUNTIME_HEAP_H */
