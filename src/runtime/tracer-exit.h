/* SPDX-License-Identifier: MIT */
/*
 * exit() runs the tracer's destructors among all the others, and flushes stdio after them. The
 * calls that came later would have no events, and their blocks would look as if they were never
 * freed.
 */
#ifndef MC_RUNTIME_TRACER_EXIT_H
#define MC_RUNTIME_TRACER_EXIT_H

#include <link.h>

/* Takes a module's destructors from the loader, which mustn't have run them. NULL is ignored. */
void mc_hold_destructors(const struct link_map *module);

/* One module's, or with NULL all of them in the order in which they were taken. */
void mc_run_held_destructors(const struct link_map *module);

#endif /* MC_RUNTIME_TRACER_EXIT_H */
