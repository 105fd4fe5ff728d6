/* SPDX-License-Identifier: MIT */
/* Matches the programs that were started with the images that reported in, and names the rest. */
#ifndef MC_RECORD_COLLECTOR_EXECS_H
#define MC_RECORD_COLLECTOR_EXECS_H

#include "record/collector/collector.h"

/* Its keys are struct mc_process_identity, of which the pid and its namespace count. */
GHashTable *mc_process_table_new(GDestroyNotify free_key);

struct mc_execs *mc_execs_new(struct mc_collector *collector, uint64_t pid_namespace);
void mc_execs_free(struct mc_execs *execs);

/* In order: find_ended, a scan of the shared memory, started and reported_in, and judge. */
void mc_execs_find_ended(struct mc_execs *execs);
void mc_execs_started(struct mc_execs *execs, const struct mc_exec_entry *entry);
void mc_execs_reported_in(struct mc_execs *execs, const struct mc_process_identity *identity);
void mc_execs_judge(struct mc_execs *execs, bool final);

/* How our own child ended, which may explain its silence. */
void mc_execs_reaped(struct mc_execs *execs, pid_t pid, int status);

/* Whether a program that still runs has yet to report in. */
bool mc_execs_pending(const struct mc_execs *execs);

/* A zombie has ended, but looking for one costs more. */
bool mc_process_has_ended(pid_t pid, bool check_for_zombie);

/* Sets "ending" in each image of another pid namespace whose process has gone. */
void mc_namespaced_find_ended(GHashTable *images, int64_t *next_search_us);

/*
 * The cause and the remedy, for a program that never reported in. The flags are MC_EXEC_*. The
 * status is -N after signal N, and 0 if it isn't known.
 */
char *mc_why_unrecorded(const char *program, uint32_t flags, int status);

/* Whether the program's loader would refuse to start it with our library. */
bool mc_preload_is_fatal(const char *program);

#endif /* MC_RECORD_COLLECTOR_EXECS_H */
