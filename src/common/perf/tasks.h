/* SPDX-License-Identifier: MIT */
/* The running processes and threads, as of the latest perf record that was played. */
#ifndef MC_COMMON_PERF_TASKS_H
#define MC_COMMON_PERF_TASKS_H

#include <glib.h>

#include "common/perf/record.h"

#define MC_PERF_NAME_SIZE 16

/* One address space, from its fork or exec to its exec or end. */
struct mc_perf_task {
	int32_t pid;
	uint64_t began_ns;
	uint64_t ended_ns; /* 0 while it runs */
	char command[MC_PERF_NAME_SIZE];
	GHashTable *threads; /* by tid, while it runs */
	unsigned int ended_threads;
};

struct mc_perf_thread {
	struct mc_perf_task *task;
	int32_t tid;
	char name[MC_PERF_NAME_SIZE]; /* empty if unknown */
};

/* The user's own structures for a task and a thread begin with those above. */
struct mc_perf_tasks {
	/* Allocates a task. The parent is the one that forked it, or NULL. */
	struct mc_perf_task *(*begin)(struct mc_perf_tasks *tasks, struct mc_perf_task *parent,
				      uint64_t time_ns);
	void (*end)(struct mc_perf_task *task); /* or NULL. An ended task is the user's to free. */
	size_t thread_size;
	GHashTable *running; /* by pid: a g_hash_table_new(NULL, NULL) */
};

/* Follows a fork, an exec, an exit or a new name. Returns the thread, unless it has ended. */
struct mc_perf_thread *mc_perf_tasks_play(struct mc_perf_tasks *tasks,
					  const struct mc_perf_record *record);

/* NULL unless it runs. The task may be NULL. */
struct mc_perf_thread *mc_perf_thread_in(const struct mc_perf_task *task, int32_t tid);

/* Adds the thread, and its task, if there was no record of their start. */
struct mc_perf_thread *mc_perf_thread(struct mc_perf_tasks *tasks, int32_t pid, int32_t tid,
				      uint64_t time_ns);

/* Ends every task. */
void mc_perf_tasks_clear(struct mc_perf_tasks *tasks);

#endif /* MC_COMMON_PERF_TASKS_H */
