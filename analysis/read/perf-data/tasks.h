/* SPDX-License-Identifier: MIT */
/* The processes of a perf.data file and their mappings, as of the latest record played. */
#ifndef MC_READ_PERF_DATA_TASKS_H
#define MC_READ_PERF_DATA_TASKS_H

#include "read/perf-data/perf-file.h"

/* Under this pid, perf files the kernel's mappings. */
#define MC_KERNEL_PID (-1)

struct mc_perf_mapping {
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	uint64_t inode; /* 0 if unknown */
	const char *path;
	char *build_id; /* if the record itself had one */

	/* Filled in when a sample first needs them. */
	const struct mc_module *module;
	uint64_t bias;
	bool has_bias;
};

/* One address space, from its fork or exec. */
struct mc_perf_task {
	int32_t pid;
	uint64_t began_ns;
	const struct mc_perf_task *parent; /* whose memory it inherited, or NULL */
	const char *command;
	GTree *code; /* regions, whose values are struct mc_perf_mapping */
	GTree *data;
	struct mc_process *process; /* the profile's, once a row needs one */
};

struct mc_perf_tasks;

struct mc_perf_tasks *mc_perf_tasks_new(void);
void mc_perf_tasks_free(struct mc_perf_tasks *tasks);

/* Ignores the records that change no task. */
void mc_perf_tasks_play(struct mc_perf_tasks *tasks, const struct mc_perf_record *record);

/* Never NULL. */
struct mc_perf_task *mc_perf_task(struct mc_perf_tasks *tasks, int32_t pid);

/* NULL if unknown. */
const char *mc_perf_thread_name(const struct mc_perf_tasks *tasks, int32_t tid);

#endif /* MC_READ_PERF_DATA_TASKS_H */
