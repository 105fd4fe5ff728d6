/* SPDX-License-Identifier: MIT */
/*
 * Everything that records from outside the program: it drives the collector and the samplers, and
 * needs no thread. The launcher calls, in order: create, environ, watch, mc_collector_start(),
 * step (many times), finish.
 */
#ifndef MC_RECORD_RECORDER_H
#define MC_RECORD_RECORDER_H

#include "record/collector/collector.h"

struct mc_recorder;

/* The options' strings must outlast it. */
struct mc_recorder *mc_recorder_create(const struct mc_collector_options *options, GError **error);

/* Adds what the runtime reads, apart from LD_PRELOAD. Takes and returns as g_environ_setenv(). */
char **mc_recorder_environ(const struct mc_recorder *recorder, char **envp);

/*
 * Call it between the child's fork and its exec, while the child waits. If the program at path
 * then never reports in, a notice says why. Fails if a kind that was asked for needs privilege.
 */
bool mc_recorder_watch(struct mc_recorder *recorder, pid_t child, const char *path, GError **error);

/*
 * Starting it loads liblttng-ust, which registers with the daemons that our environment names and
 * starts two threads. The program may already be running: until then, counts only accumulate.
 */
struct mc_collector *mc_recorder_collector(struct mc_recorder *recorder);

/* Becomes readable when mc_recorder_step() should run early. */
int mc_recorder_fd(const struct mc_recorder *recorder);

/* Does the work that is due. Returns the milliseconds until there is more. */
int mc_recorder_step(struct mc_recorder *recorder);

/* Gives what wait4() said of the program. The status is -N after signal N. */
void mc_recorder_reaped(struct mc_recorder *recorder, int status, const struct rusage *usage);

/* Emits the final totals. Processes that still run get a lossy notice. */
void mc_recorder_finish(struct mc_recorder *recorder);

void mc_recorder_destroy(struct mc_recorder *recorder);

#endif /* MC_RECORD_RECORDER_H */
