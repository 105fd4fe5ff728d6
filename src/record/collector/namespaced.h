/* SPDX-License-Identifier: MIT */
/*
 * Sees processes end whose pids mean nothing to us: those of another pid namespace, and those that
 * have no /proc to tell theirs. They are looked for in our own /proc.
 */
#ifndef MC_RECORD_COLLECTOR_NAMESPACED_H
#define MC_RECORD_COLLECTOR_NAMESPACED_H

#include "record/collector/reader.h"

/* Sets "ending" in each such image that no process can be. */
void mc_namespaced_find_ended(GHashTable *images, int64_t *next_search_us);

#endif /* MC_RECORD_COLLECTOR_NAMESPACED_H */
