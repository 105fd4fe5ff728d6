/* SPDX-License-Identifier: MIT */
/*
 * Turns one process's page faults into rows.
 *
 * Every fault has a brief sample, but only some have a stack. The others take the latest stack seen
 * at the same site, and make their row an estimate.
 *
 * Faults wait in a queue until the runtime's history has caught up with them. Then both are played
 * in step, so that each fault meets the owner that its address had at the time.
 */
#ifndef MC_RECORD_SAMPLERS_FAULTS_H
#define MC_RECORD_SAMPLERS_FAULTS_H

#include "record/samplers/process.h"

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

#endif /* MC_RECORD_SAMPLERS_FAULTS_H */
