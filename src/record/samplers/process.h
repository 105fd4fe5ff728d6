/* SPDX-License-Identifier: MIT */
/*
 * The sampled processes and threads. The kernel tells of a process before the runtime in it begins
 * an image, and sometimes no image ever comes.
 */
#ifndef MC_RECORD_SAMPLERS_PROCESS_H
#define MC_RECORD_SAMPLERS_PROCESS_H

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
	struct mc_sampled_process *process;
	struct mc_thread_label self;
	struct mc_thread_label *label; /* for its rows, from its first one */
	/* The stack of the fault that the thread's next record should count. */
	struct mc_walked fault_stack;
	uint64_t fault_ip;
	uint64_t fault_address;
};

/* One address space, from its fork or exec to its exec or end. It is a GRcBox. */
struct mc_sampled_process {
	pid_t pid;
	uint64_t began_ns;
	uint64_t image_began_ns;	   /* 0 until it has had an image */
	uint64_t ended_ns;		   /* 0 while it runs */
	struct mc_sampled_process *parent; /* whose memory it inherited, or NULL */
	struct mc_image *image;

	GHashTable *threads;
	GPtrArray *labels;
	unsigned int finished_threads;
	struct mc_sampled_modules *modules;
	struct mc_sampled_rows *rows;
	struct mc_faults *faults;
	struct mc_owners *owners;
	GArray *blocks; /* struct memcaller_block: those not yet emitted */
	bool has_open_blocks;
	GList link;
};

struct mc_processes {
	GHashTable *running; /* by pid */
	GQueue all;	     /* oldest first */
	GQueue ended;	     /* those of all that have ended and have no image */
	struct mc_walker *walker;
	void *walker_memory;
	struct mc_sampled_process *being_walked;
	unsigned int depth;
	bool per_call;
};

void mc_processes_init(struct mc_processes *processes, const struct mc_collector_options *options);
void mc_processes_clear(struct mc_processes *processes);

/* Follows a fork, an exec, an exit, a new name or a mapping of code. */
void mc_processes_update(struct mc_processes *processes, const struct mc_ring_record *event);

/* The thread, which is added if the record of its birth was lost. */
struct mc_sampled_thread *mc_processes_thread(struct mc_processes *processes, pid_t pid, pid_t tid,
					      uint64_t time_ns);

/* Gives the image to the process in which it began, or to a new one if that can't be told. */
struct mc_sampled_process *mc_processes_attach(struct mc_processes *processes,
					       struct mc_image *image);
void mc_processes_detach(struct mc_processes *processes, struct mc_sampled_process *process);

/* Forgets a process that was taken from the ended queue. */
void mc_processes_remove(struct mc_processes *processes, struct mc_sampled_process *process);

struct mc_walked mc_processes_walk(struct mc_processes *processes,
				   struct mc_sampled_process *process,
				   const struct mc_stack_sample *sample);
struct mc_brief_walk mc_processes_walk_briefly(struct mc_processes *processes,
					       struct mc_sampled_process *process,
					       const struct mc_sample *sample);

/* A stack of the process from bare addresses, by the modules that it had at that time. */
mc_stack_id mc_process_stack(struct mc_sampled_process *process,
			     const struct memcaller_stack *stack, uint64_t time_ns);

/* The stack of an instruction of which one caller is known, or none. */
mc_stack_id mc_process_brief_stack(struct mc_sampled_process *process, uint64_t ip,
				   uintptr_t caller, uint64_t time_ns);

/* NULL for a thread that shares its rows. */
const struct mc_thread_label *mc_thread_label(struct mc_sampled_thread *thread);

#endif /* MC_RECORD_SAMPLERS_PROCESS_H */
