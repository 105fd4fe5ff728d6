/* SPDX-License-Identifier: MIT */
/* Asks each kind of table in turn for the row of one frame. */
#ifndef MC_UNWIND_RULES_H
#define MC_UNWIND_RULES_H

#include "unwind/cfi.h"

enum mc_verdict {
	MC_HAS_ROW,
	MC_NO_ROW,
	MC_OUTERMOST,
	MC_PLANTED, /* outermost too: the start of a function, which makecontext made a return
		       address */
};

struct mc_rule_search {
	struct mc_row row; /* the result */
	struct mc_section section;
	struct mc_fde fde;
	struct mc_cfi_scratch scratch;
};

/* The pc is a return address unless the frame was interrupted. */
enum mc_verdict mc_find_row(struct mc_unwind_tables *tables, uintptr_t pc, bool interrupted,
			    struct mc_rule_search *search);

/* Knows the kernel's signal trampolines by their code, since most have no unwind rules. */
bool mc_trampoline_row(struct mc_bytes code, struct mc_row *row);

#endif /* MC_UNWIND_RULES_H */
