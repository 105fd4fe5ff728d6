/* SPDX-License-Identifier: MIT */
#ifndef MC_SHIM_THREADS_H
#define MC_SHIM_THREADS_H

#include <stdbool.h>

/*
 * Ends per-call events for good, before something that the tracer can't live with. Unless the
 * program uses the tracer too, its threads and descriptors go. Returns whether any thread did.
 */
bool mc_dismiss_tracer(void);

/* Whether this is one of the tracer's threads, which are waited for when it is dismissed. */
bool mc_is_tracer_thread(void);

#endif /* MC_SHIM_THREADS_H */
