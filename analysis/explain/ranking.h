/* SPDX-License-Identifier: MIT */
/* What to look at first: functions by their time in all kinds together, nested costs counted once.
 */
#ifndef MC_EXPLAIN_RANKING_H
#define MC_EXPLAIN_RANKING_H

#include "explain/groups.h"

/* Kernel samples measure again the time of system calls and faults. */
#define MC_RANKED_KINDS (MC_KIND_BIT(MEMCALLER_KIND_KERNEL) - 1)

/* Of struct mc_group, each a function whose value is its own time. */
GPtrArray *mc_rank_by_time(const struct mc_profile *profile, const struct mc_options *options);

/* A ranked function's parts, valued and ordered likewise. The function keeps them. */
const GPtrArray *mc_ranked_parts(struct mc_group *function, enum mc_key key);

/* The costliest line of a ranked function, with ", .." if others have some of its time. */
const char *mc_ranked_place(struct mc_group *function);

#endif /* MC_EXPLAIN_RANKING_H */
