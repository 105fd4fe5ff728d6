/* SPDX-License-Identifier: MIT */
/* Spots calls that do earlier work over again, which their sizes and counts can't show. */
#ifndef MC_RUNTIME_REPEATS_H
#define MC_RUNTIME_REPEATS_H

#include "runtime/call.h"

/* After a realloc has been counted, which made "block" of a smaller one that "old_row" owned. */
void mc_repeats_note_growth(enum mc_op op, uintptr_t old, uint32_t old_row, uintptr_t block,
			    struct mc_regs frame);

/* Flags an mmap that takes the place of an unmapped range of its size. */
void mc_repeats_note_mapping(struct mc_call *call);

#endif /* MC_RUNTIME_REPEATS_H */
