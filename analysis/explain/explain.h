/* SPDX-License-Identifier: MIT */
/* From a profile as it was read to one that can be reported. */
#ifndef MC_EXPLAIN_EXPLAIN_H
#define MC_EXPLAIN_EXPLAIN_H

#include "model/options.h"

/* Refuses a --sort, --metric or --suppressions that can't be used. */
bool mc_explain_check(const struct mc_options *options, GError **error);

/* Blames, filters and diagnoses. The rows stay in the order of their arrival. */
bool mc_explain(struct mc_profile *profile, const struct mc_options *options, GError **error);

/* The steps of mc_explain(), in their order. */

/* Sets each row's blame, caller and owner_caller. docs/reports.md gives the rules. */
void mc_blame(struct mc_profile *profile, const struct mc_options *options);

/* Finds costs inside other calls, such as an mprotect inside malloc: "inside" and "own_ns". */
void mc_find_nesting(struct mc_profile *profile);

/* Gives a time to the copies of memcaller_note_copy(). */
void mc_time_noted_copies(struct mc_profile *profile);

/* Applies --focus and --ignore, and fills in profile->rows_of. */
void mc_select_stacks(struct mc_profile *profile, const struct mc_options *options);

/* Known leaks, in LeakSanitizer's format, as GPatternSpec. The paths end with NULL, or are NULL. */
GPtrArray *mc_suppressions_load(char *const *paths, GError **error);
uint32_t mc_is_suppressed(void *patterns, const struct mc_frame *frame);

/* Fills in profile->findings, the costliest first. "suppressed" is from mc_suppressions_load(). */
void mc_diagnose(struct mc_profile *profile, const GPtrArray *suppressed);

/* Applies --kind and --op, moving the other rows to profile->other_rows. */
void mc_select_kinds(struct mc_profile *profile, const struct mc_options *options);

#endif /* MC_EXPLAIN_EXPLAIN_H */
