/* SPDX-License-Identifier: MIT */
/* Finds out what this machine lets us sample, and how the user can get the rest. */
#ifndef MC_RECORD_SAMPLERS_AVAILABILITY_H
#define MC_RECORD_SAMPLERS_AVAILABILITY_H

#include <memcaller/events.h>

/*
 * Tries the fault, kernel or access kind. Returns NULL if it works, else the cause and the remedy.
 * The caller frees each string that this file returns.
 */
char *mc_perf_obstacle(enum memcaller_kind kind);

/* The cause and the remedy, for the errno with which opening that kind's events failed. */
char *mc_perf_explain(enum memcaller_kind kind, int cause);

/* One line with the settings that limit sampling. */
char *mc_perf_limits(void);

#endif /* MC_RECORD_SAMPLERS_AVAILABILITY_H */
