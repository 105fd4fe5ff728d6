/* SPDX-License-Identifier: MIT */
/* What page faults cost on this machine: the kernel reports no time for them. */
#ifndef MC_RECORD_SAMPLERS_FAULT_COST_H
#define MC_RECORD_SAMPLERS_FAULT_COST_H

#include "record/samplers/rows.h"

/* The counts of faults that each brought in a page of that size, or of the usual size if 0. */
struct mc_sampled_counts mc_fault_counts(enum mc_fault_type type, uint64_t faults,
					 uint64_t page_size);

static inline const char *mc_fault_op(enum mc_fault_type type)
{
	return type == MC_FAULT_MAJOR ? "major" : "minor";
}

uint64_t mc_monotonic_ns(void);

#endif /* MC_RECORD_SAMPLERS_FAULT_COST_H */
