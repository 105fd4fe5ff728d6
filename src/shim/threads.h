/* SPDX-License-Identifier: MIT */
#ifndef MC_SHIM_THREADS_H
#define MC_SHIM_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* From a constructor: loads the tracer. */
void mc_bring_tracer(void);

/*
 * Ends per-call events for good, before something that the tracer can't live with. Unless the
 * program uses the tracer too, its threads and descriptors go. Returns whether any thread did.
 */
bool mc_dismiss_tracer(void);

bool mc_is_tracer_stack(uintptr_t start, uintptr_t end);

#endif /* MC_SHIM_THREADS_H */
