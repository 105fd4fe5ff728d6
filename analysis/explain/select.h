/* SPDX-License-Identifier: MIT */
/* The rows that a report is about. */
#ifndef MC_EXPLAIN_SELECT_H
#define MC_EXPLAIN_SELECT_H

#include "model/options.h"

/* Refuses a --sort or --metric that means nothing for the chosen kinds. */
bool mc_select_check(const struct mc_options *options, GError **error);

/* Applies --focus and --ignore. */
void mc_select_stacks(struct mc_profile *profile, const struct mc_options *options);

/* Applies --kind and --op, moving the other rows to profile->other_rows. */
void mc_select_kinds(struct mc_profile *profile, const struct mc_options *options);

/* The rows of some kinds, by MC_KIND_BIT(). The caller frees the array. */
GPtrArray *mc_rows_of(const struct mc_profile *profile, unsigned int kinds);

/* What ranks a kind: --metric or the metric in --sort, or else the kind's usual one. */
enum mc_metric mc_metric_for(enum memcaller_kind kind, const struct mc_options *options);

/* The same, but samples where accesses have no latency to be ranked by, as with most stores. */
enum mc_metric mc_metric_in(const struct mc_profile *profile, enum memcaller_kind kind,
			    const struct mc_options *options);

#endif /* MC_EXPLAIN_SELECT_H */
