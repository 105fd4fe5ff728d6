/* SPDX-License-Identifier: MIT */
/*
 * With no collector, the runtime itself tells sessions of the process, its modules and its
 * warnings. A snapshot or a chunk has only part of a trace, so all this is said again and again.
 * Each function fires tracepoints.
 */
#ifndef MC_RUNTIME_DESCRIBE_H
#define MC_RUNTIME_DESCRIBE_H

#include "runtime/state.h"

/* A session has been there since this image began. It is told so with the next description. */
void mc_describe_beginning(void);

void mc_describe_all(void);

/* After an event was written: says what is new, or everything if that is due. */
void mc_describe_after(const struct memcaller_call *written, uint64_t now_ns);

/* Of an image that was never described, nothing is said. */
void mc_describe_end(bool exited);

#endif /* MC_RUNTIME_DESCRIBE_H */
