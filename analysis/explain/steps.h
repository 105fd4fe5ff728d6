/* SPDX-License-Identifier: MIT */
/* The steps of mc_explain(), in their order. */
#ifndef MC_EXPLAIN_STEPS_H
#define MC_EXPLAIN_STEPS_H

#include "model/options.h"

/* Sets each row's blame, caller and owner_caller. docs/reports.md gives the rules. */
void mc_blame(struct mc_profile *profile, const struct mc_options *options);

/* Finds costs inside other traced calls, such as an mprotect inside malloc: "inside" and "own_ns".
 */
void mc_find_nesting(struct mc_profile *profile);

/* Gives a time to the copies of memcaller_note_copy(). */
void mc_time_noted_copies(struct mc_profile *profile);

/* Applies --focus and --ignore, and fills in profile->rows_of. */
void mc_select_stacks(struct mc_profile *profile, const struct mc_options *options);

/* Fills in profile->findings, the costliest first. "suppressed" is from mc_suppressions_load(). */
void mc_diagnose(struct mc_profile *profile, const GPtrArray *suppressed);

/* Applies --kind and --op, moving the other rows to profile->other_rows. */
void mc_select_kinds(struct mc_profile *profile, const struct mc_options *options);

#endif /* MC_EXPLAIN_STEPS_H */
