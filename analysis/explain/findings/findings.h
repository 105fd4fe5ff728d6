/* SPDX-License-Identifier: MIT */
#ifndef MC_EXPLAIN_FINDINGS_FINDINGS_H
#define MC_EXPLAIN_FINDINGS_FINDINGS_H

#include "model/options.h"

/* Refuses suppression files that can't be used. */
bool mc_findings_check(const struct mc_options *options, GError **error);

/* Fills in profile->findings from its blamed rows, the costliest first. */
bool mc_find(struct mc_profile *profile, const struct mc_options *options, GError **error);

#endif /* MC_EXPLAIN_FINDINGS_FINDINGS_H */
