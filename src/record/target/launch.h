/* SPDX-License-Identifier: MIT */
/* One recording, from the daemon's start to the trace on disk. */
#ifndef MC_RECORD_TARGET_LAUNCH_H
#define MC_RECORD_TARGET_LAUNCH_H

#include "record/target/options.h"
#include "record/target/program.h"

/* Gets the finished trace, before a temporary one is removed. Returns false on failure. */
typedef bool (*mc_trace_handler)(const char *folder, const GPtrArray *notices, void *data);

/*
 * Returns the status to exit with, or -N if signal N killed the program. Without a
 * handler, which is trusted to tell of it, whatever was lost is told on standard error.
 */
int mc_launch(const struct mc_launch_options *options, mc_trace_handler handler, void *data);

#endif /* MC_RECORD_TARGET_LAUNCH_H */
