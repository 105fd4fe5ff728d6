/* SPDX-License-Identifier: MIT */
#ifndef MC_EXPLAIN_BLAME_H
#define MC_EXPLAIN_BLAME_H

#include "model/options.h"

/* Sets each row's blame, caller and owner_caller. docs/reports.md gives the rules. */
void mc_blame(struct mc_profile *profile, const struct mc_options *options);

#endif /* MC_EXPLAIN_BLAME_H */
