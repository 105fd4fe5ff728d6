/* SPDX-License-Identifier: MIT */
/*
 * Makes the totals exact. The records that arrived are checked against the kernel's counters and
 * against rusage, and whatever has no stack to go to gets a row that says why. What sampling
 * missed, and what it cost new threads, gets a warning.
 */
#ifndef MC_RECORD_SAMPLERS_AUDIT_H
#define MC_RECORD_SAMPLERS_AUDIT_H

#include "record/samplers/events.h"
#include "record/samplers/rows.h"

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

#endif /* MC_RECORD_SAMPLERS_AUDIT_H */
