/* SPDX-License-Identifier: MIT */
/* Settings of glibc's malloc. They act on the whole program, so they can harm other callers. */
#ifndef MC_EXPLAIN_FINDINGS_TUNABLES_H
#define MC_EXPLAIN_FINDINGS_TUNABLES_H

#include "model/rows.h"

/* True if glibc's own malloc, free or one of their kin made the row's calls. */
bool mc_row_in_glibc_malloc(const struct mc_row *row);

/*
 * Whether raising the mmap threshold is sure to cost less than that many page faults or system
 * calls. It isn't where calloc and realloc handle large blocks: they clear or copy those in the
 * heap, but not those that are mapped.
 */
bool mc_thresholds_pay(const struct mc_profile *profile, uint64_t saved_calls);

/*
 * Appends the settings that keep blocks of this size in the heap, and as many bytes when free.
 * Setting anything stops glibc from raising both thresholds itself, so any advice needs these.
 */
void mc_append_thresholds(GString *advice, uint64_t block_size, uint64_t held_bytes);

#endif /* MC_EXPLAIN_FINDINGS_TUNABLES_H */
