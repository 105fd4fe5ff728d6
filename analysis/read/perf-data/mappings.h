/* SPDX-License-Identifier: MIT */
/* What the processes of a perf.data file have mapped, as of the latest record played. */
#ifndef MC_READ_PERF_DATA_MAPPINGS_H
#define MC_READ_PERF_DATA_MAPPINGS_H

#include "common/owners.h"
#include "common/perf/tasks.h"

/* Under this pid, perf files the kernel's mappings. */
#define MC_KERNEL_PID (-1)

struct mc_perf_mapping {
	struct mc_perf_mmap mmap;

	/* Filled in when a sample first needs them. */
	const struct mc_module *module;
	uint64_t bias;
	bool has_bias;
};

struct mc_mapped_task {
	struct mc_perf_task task;
	GTree *code; /* regions, whose values are struct mc_perf_mapping */
	GTree *data;
	struct mc_owners owners;    /* whose values are struct mc_block */
	struct mc_process *process; /* the profile's, once a row needs one */
};

struct mc_mappings {
	struct mc_perf_tasks tasks;
	GPtrArray *every_task; /* a child needs its ancestors' owners after their end */
	GPtrArray *every_mapping;
};

void mc_mappings_init(struct mc_mappings *mappings);
void mc_mappings_clear(struct mc_mappings *mappings);

/* Ignores the records that change no task. */
void mc_mappings_play(struct mc_mappings *mappings, const struct mc_perf_record *record);

/* Never NULL. */
struct mc_mapped_task *mc_mappings_task(struct mc_mappings *mappings, int32_t pid);

#endif /* MC_READ_PERF_DATA_MAPPINGS_H */
