/* SPDX-License-Identifier: MIT */
/* Turns samples of kernel time into rows. */
#ifndef MC_PERF_KERNEL_H
#define MC_PERF_KERNEL_H

#include "common/kallsyms.h"
#include "collector/perf/process.h"

void mc_kernel_add(struct mc_kallsyms *symbols, struct mc_sampled_thread *thread,
		   const struct mc_sample *sample, struct mc_walked walked);

#endif /* MC_PERF_KERNEL_H */
