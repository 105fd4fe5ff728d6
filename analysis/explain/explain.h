/* SPDX-License-Identifier: MIT */
/* From a profile as it was read to one that can be reported. */
#ifndef MC_EXPLAIN_EXPLAIN_H
#define MC_EXPLAIN_EXPLAIN_H

#include "model/options.h"

/* Refuses a --sort, --metric or --suppressions that can't be used. */
bool mc_explain_check(const struct mc_options *options, GError **error);

/* Blames, filters and diagnoses. The rows stay in the order of their arrival. */
bool mc_explain(struct mc_profile *profile, const struct mc_options *options, GError **error);

#endif /* MC_EXPLAIN_EXPLAIN_H */
