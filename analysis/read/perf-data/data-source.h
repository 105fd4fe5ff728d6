/* SPDX-License-Identifier: MIT */
/* What a sample's data source says of an access. */
#ifndef MC_READ_PERF_DATA_DATA_SOURCE_H
#define MC_READ_PERF_DATA_DATA_SOURCE_H

#include "model/profile.h"

/* Sets the row's op, level, snoop, tlb and locked. What the hardware didn't tell is NULL. */
void mc_describe_access(struct mc_profile *profile, struct mc_tags *tags, uint64_t data_source);

#endif /* MC_READ_PERF_DATA_DATA_SOURCE_H */
