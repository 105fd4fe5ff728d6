/* SPDX-License-Identifier: MIT */
/* Asks each kind of table in turn for the row of one frame. */
#ifndef MC_UNWIND_RULES_H
#define MC_UNWIND_RULES_H

#include "unwind/cfi.h"

enum mc_row_status {
	MC_HAS_ROW,
	MC_NO_ROW,
	MC_NOT_A_FRAME, /* no call returns here, so the last step was a wrong guess */
	MC_OUTERMOST,
	MC_PLANTED, /* outermost too: a function's start, which makecontext returns to */
};

struct mc_rule_search {
	struct mc_cfi_row row; /* the result */
	struct mc_cfi_section section;
	struct mc_fde fde;
	struct mc_cfi_scratch scratch;
};

/* The pc is a return address unless the frame was interrupted. */
enum mc_row_status mc_find_row(struct mc_unwind_tables *tables, uintptr_t pc, bool interrupted,
			       struct mc_rule_search *search);

/* Gives MC_NO_ROW unless the code starts with one of the CPU's trampolines. */
enum mc_row_status mc_trampoline_row(struct mc_bytes code, struct mc_cfi_row *row);

#endif /* MC_UNWIND_RULES_H */
