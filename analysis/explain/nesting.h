/* SPDX-License-Identifier: MIT */
/* Costs that arise inside other traced calls, such as an mprotect inside malloc. */
#ifndef MC_EXPLAIN_NESTING_H
#define MC_EXPLAIN_NESTING_H

#include "model/profile.h"

/* Sets each row's "inside" and "own_ns". */
void mc_find_nesting(struct mc_profile *profile);

#endif /* MC_EXPLAIN_NESTING_H */
