/* SPDX-License-Identifier: MIT */
/* Turns samples of kernel time into rows. */
#ifndef MC_RECORD_SAMPLERS_KERNEL_H
#define MC_RECORD_SAMPLERS_KERNEL_H

#include "common/kallsyms.h"
#include "record/samplers/process.h"

void mc_kernel_add(struct mc_kallsyms *symbols, struct mc_sampled_thread *thread,
		   const struct mc_perf_sample *sample, struct mc_walked walked);

#endif /* MC_RECORD_SAMPLERS_KERNEL_H */
