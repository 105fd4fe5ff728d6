/* SPDX-License-Identifier: MIT */
/*
 * What the samplers share, beginning with the sampled processes and threads. The kernel tells of a
 * process before the runtime in it begins an image, and sometimes no image ever comes.
 */
#ifndef MC_RECORD_SAMPLERS_PRIVATE_H
#define MC_RECORD_SAMPLERS_PRIVATE_H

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

/*
 * Turns one process's page faults into rows.
 *
 * Every fault has a brief sample, but only some have a stack. The others take the latest stack seen
 * at the same site, and make their row an estimate.
 *
 * Faults wait in a queue until the runtime's history has caught up with them. Then both are played
 * in step, so that each fault meets the owner that its address had at the time.
 */

/* A stack, for the fault that the thread's next record counts. */
void mc_faults_add_stack(struct mc_sampled_thread *thread, const struct mc_perf_sample *sample,
			 struct mc_walked walked);
void mc_faults_add(struct mc_sampled_thread *thread, const struct mc_perf_sample *sample,
		   enum mc_fault_type type, struct mc_brief_walk brief);
void mc_faults_add_history(struct mc_sampled_process *process,
			   const struct mc_history_entry *record);

/* Plays the queues up to a time. */
void mc_faults_play(struct mc_sampled_process *process, uint64_t until_ns);

/* Gives the best stack there is to the faults that were played, and still wait for one. */
void mc_faults_flush(struct mc_sampled_process *process);

/* Plays and flushes them all, and frees the queues. */
void mc_faults_finish(struct mc_sampled_process *process);

/* Tells from the names in a kernel call chain what the kernel was doing. */
enum mc_kernel_role {
	MC_ROLE_NONE,
	MC_ROLE_COPY,	     /* copies between the kernel and the program */
	MC_ROLE_CLEAR,	     /* zeroes memory */
	MC_ROLE_MEMCPY,	     /* copies within the kernel */
	MC_ROLE_EITHER_COPY, /* a user copy, whose code on MIPS is memcpy's as well */
	MC_ROLE_USER_FACING, /* any copy routine that it calls directly makes a user copy */
	MC_ROLE_BOUNDARY,    /* what runs under it is not its caller's work: a fault, say */
	MC_ROLE_SAMPLING,    /* the cost of our own events */
};

enum mc_kernel_role mc_kernel_role(const char *function);

/*
 * The op of a chain, given innermost first: "copy", "clear", "memcpy" or "other". NULL if the
 * sample is of our own sampling.
 */
const char *mc_kernel_class(const enum mc_kernel_role *chain, size_t length, bool on_mips);

/*
 * Makes the totals exact. The records that arrived are checked against the kernel's counters and
 * against rusage, and whatever has no stack to go to gets a row that says why. What sampling
 * missed, and what it cost new threads, gets a warning.
 */
struct mc_audit {
	struct mc_sampled_rows rows;
	uint64_t before_exec[MC_FAULT_TYPES];
	uint64_t sampled[MC_FAULT_TYPES];
	uint64_t in_history[MC_FAULT_TYPES]; /* taken in system calls, and counted by the runtime */
	uint64_t kernel_samples;
	uint64_t throttled_ns;
	GHashTable *throttled; /* a stream_id and a time, for each pause that hasn't ended */
	/* The kernel copies every event, of every CPU, for each new thread or process. */
	uint64_t forks;
	uint64_t forks_cost_ns;
	uint64_t first_fork_ns, latest_fork_ns;
};

void mc_audit_init(struct mc_audit *audit);
void mc_audit_clear(struct mc_audit *audit);

/* Notes the faults that the child took as a copy of us, which its rusage will include. */
void mc_audit_begin(struct mc_audit *audit, pid_t child);

/* Takes the start or the end of a pause in the samples of the kernel. */
void mc_audit_throttle(struct mc_audit *audit, const struct mc_perf_record *record);

void mc_audit_fork(struct mc_audit *audit, const struct mc_events *events, uint64_t time_ns);

/* Whether many threads and processes have started, and their events take much of the time. */
bool mc_audit_forks_are_costly(const struct mc_audit *audit);

/* Call it once, after the last record. The usage is the program's, or NULL. */
void mc_audit_close(struct mc_audit *audit, struct mc_collector *collector,
		    const struct mc_events *events, const struct rusage *usage);

#endif /* MC_RECORD_SAMPLERS_PRIVATE_H */
