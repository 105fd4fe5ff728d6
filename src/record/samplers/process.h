/* SPDX-License-Identifier: MIT */
/*
 * The sampled processes and threads. The kernel tells of a process before the runtime in it begins
 * an image, and sometimes no image ever comes.
 */
#ifndef MC_RECORD_SAMPLERS_PROCESS_H
#define MC_RECORD_SAMPLERS_PROCESS_H

#include "common/kallsyms.h"
#include "common/owners.h"
#include "record/samplers/events.h"
#include "record/samplers/modules.h"
#include "record/samplers/rows.h"

/* The outcome of walking a sample. */
struct mc_walked {
	mc_stack_id stack; /* 0 if there was none, or no room for it */
	bool overflow;
	bool ours; /* the work was memcaller's */
};

struct mc_sampled_thread {
	struct mc_perf_thread thread;
	struct mc_perf_thread *label; /* a copy that outlasts it, once a row needs one */
	/* The stack of the fault that the thread's next record should count. */
	struct mc_walked fault_stack;
	uint64_t fault_ip;
	uint64_t fault_address;
};

/* A task of the kernel's, and what was sampled of it. It is a GRcBox. */
struct mc_sampled_process {
	struct mc_perf_task task;
	uint64_t image_began_ns;	   /* 0 until it has had an image */
	struct mc_sampled_process *parent; /* whose memory it inherited, or NULL */
	struct mc_image *image;

	GPtrArray *labels;
	struct mc_sampled_modules modules;
	struct mc_sampled_rows rows;
	struct mc_owners owners;  /* its regions' values are stack ids */
	struct mc_faults *faults; /* NULL until there are some, and once they are finished */
	GArray *blocks;		  /* struct memcaller_block: those not yet emitted */
	bool has_open_blocks;
	GList link;
};

struct mc_processes {
	struct mc_perf_tasks tasks;
	GHashTable *files; /* of modules */
	GQueue all;	   /* oldest first */
	struct mc_walker *walker;
	struct mc_sampled_process *being_walked;
	unsigned int depth;
	bool per_call;
};

void mc_processes_init(struct mc_processes *processes, const struct mc_collector_options *options);
void mc_processes_clear(struct mc_processes *processes);

/* Follows a fork, an exec, an exit, a new name or a mapping of code. */
void mc_processes_update(struct mc_processes *processes, const struct mc_perf_record *record);

static inline struct mc_sampled_process *mc_process_of(const struct mc_sampled_thread *thread)
{
	return (struct mc_sampled_process *)thread->thread.task;
}

/* Gives the image to the process in which it began, or to a new one if that can't be told. */
struct mc_sampled_process *mc_processes_attach(struct mc_processes *processes,
					       struct mc_image *image);

/* Forgets a process that has ended. */
void mc_processes_remove(struct mc_processes *processes, struct mc_sampled_process *process);

struct mc_walked mc_processes_walk(struct mc_processes *processes,
				   struct mc_sampled_process *process,
				   const struct mc_perf_sample *sample);
struct mc_brief_walk mc_processes_walk_briefly(struct mc_processes *processes,
					       struct mc_sampled_process *process,
					       const struct mc_perf_sample *sample);

/* A stack of the process from bare addresses, by the modules that it had at that time. */
mc_stack_id mc_process_stack(struct mc_sampled_process *process,
			     const struct memcaller_stack *stack, uint64_t time_ns);

/* The stack of an instruction of which one caller is known, or none. */
mc_stack_id mc_process_brief_stack(struct mc_sampled_process *process, uint64_t ip,
				   uintptr_t caller, uint64_t time_ns);

/* NULL for a thread that shares its rows. */
const struct mc_perf_thread *mc_thread_label(struct mc_sampled_thread *thread);

/* Uses one of the block events left. When there are none, the process's history is closed. */
void mc_block_events_add(struct mc_sampled_process *process, const struct mc_history_entry *record,
			 uint64_t *events_left);
void mc_block_events_emit(struct mc_sampled_process *process, const struct mc_collector *collector);

void mc_kernel_add(struct mc_kallsyms *symbols, struct mc_sampled_thread *thread,
		   const struct mc_perf_sample *sample, struct mc_walked walked);

#endif /* MC_RECORD_SAMPLERS_PROCESS_H */
