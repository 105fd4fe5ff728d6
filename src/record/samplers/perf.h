/* SPDX-License-Identifier: MIT */
/* The samplers: page faults, kernel time and memory accesses, all watched from outside. */
#ifndef MC_RECORD_SAMPLERS_PERF_H
#define MC_RECORD_SAMPLERS_PERF_H

#include "record/collector/observer.h"

/*
 * Call it while the child waits before its exec. Returns NULL with an error if the kernel or
 * access kind can't be had, and NULL with none if there is nothing to sample.
 */
struct mc_observer *mc_perf_observer_create(struct mc_collector *collector,
					    const struct mc_collector_options *options, pid_t child,
					    GError **error);

#endif /* MC_RECORD_SAMPLERS_PERF_H */
