/* SPDX-License-Identifier: MIT */
/* Finds the block of a trace that held a sampled address at the time of the sample. */
#ifndef MC_READ_PERF_DATA_JOIN_H
#define MC_READ_PERF_DATA_JOIN_H

#include "model/profile.h"
#include "read/perf-data/mappings.h"

struct mc_join;

/* The blocks are struct mc_block, by start_ns, and must outlast it. */
struct mc_join *mc_join_new(const GArray *blocks);
void mc_join_free(struct mc_join *join);

/* The smallest such block, as a heap block is within its mapping; or NULL. Time never goes back. */
const struct mc_block *mc_join_find(struct mc_join *join, const struct mc_mapped_task *task,
				    uint64_t address, uint64_t time_ns);

#endif /* MC_READ_PERF_DATA_JOIN_H */
