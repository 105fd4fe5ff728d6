/* SPDX-License-Identifier: MIT */
/*
 * The collector: everything that records from outside the program. It needs no thread. The
 * launcher calls, in order: create, environ, watch, start_emitting, step (many times), finish.
 */
#ifndef MC_RECORD_COLLECTOR_COLLECTOR_H
#define MC_RECORD_COLLECTOR_COLLECTOR_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#include <memcaller/events.h>

#define MC_DEFAULT_DEPTH 128

struct mc_collector_options {
	const char *library_dir; /* holds the preload and the probes */
	const char *trace_dir;	 /* for what perf records; NULL if the trace is not ours */
	const char *command;	 /* as the report should show it */
	uint32_t kinds;		 /* a bit for each enum memcaller_kind */
	unsigned int depth;
	uint64_t sample_bytes; /* 0 for exact counts */
	uint64_t interval_ns;  /* between totals; 0 for the default */
	uint64_t shm_bytes;    /* 0 for the default */
	gid_t shm_group;       /* whose members may record too; (gid_t)-1 for none */
	bool per_call;
	bool patch_libc;
	bool private_session; /* else the sessions come and go, and all rows are repeated */
};

struct mc_collector;

struct mc_collector *mc_collector_create(const struct mc_collector_options *options,
					 GError **error);

/* Adds what the runtime reads, apart from LD_PRELOAD. Takes and returns as g_environ_setenv(). */
char **mc_collector_environ(const struct mc_collector *collector, char **envp);

/*
 * Call it between the child's fork and its exec, while the child waits. If the program at path
 * then never reports in, a notice says why. Fails if a kind that was asked for needs privilege.
 */
bool mc_collector_watch(struct mc_collector *collector, pid_t child, const char *path,
			GError **error);

/*
 * Loads liblttng-ust, which registers with the daemons that this process's environment names and
 * starts two threads. The program may already be running: until now, counts only accumulate.
 */
bool mc_collector_start_emitting(struct mc_collector *collector, GError **error);

/* Becomes readable when mc_collector_step() should run early. */
int mc_collector_fd(const struct mc_collector *collector);

/* Does the work that is due. Returns the milliseconds until there is more. */
int mc_collector_step(struct mc_collector *collector);

/* Tells the report something, once. A lossy notice makes it incomplete. */
void mc_collector_notice(struct mc_collector *collector, const char *id, bool lossy,
			 const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Gives what wait4() said of the program. The status is -N after signal N. */
void mc_collector_reaped(struct mc_collector *collector, int status, const struct rusage *usage);

/* Emits the final totals. Processes that still run get a lossy notice. */
void mc_collector_finish(struct mc_collector *collector);

/* Every notice so far, as struct memcaller_notice pointers. */
const GPtrArray *mc_collector_notices(const struct mc_collector *collector);

void mc_collector_destroy(struct mc_collector *collector);

#endif /* MC_RECORD_COLLECTOR_COLLECTOR_H */
