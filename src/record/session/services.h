/* SPDX-License-Identifier: MIT */
/* The daemons' processes, as the supervisor runs them: one set, in one process group. */
#ifndef MC_RECORD_SESSION_SERVICES_H
#define MC_RECORD_SESSION_SERVICES_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/*
 * Prepares for so many traced processes at once, and points our liblttng-ctl at the home. From now
 * on, alarm() sets a deadline that kills the daemons, which ends any request that hangs.
 */
bool mc_services_init(const char *home, unsigned int processes, GError **error);

pid_t mc_services_spawn(const char *const *command, GError **error);
bool mc_services_start_sessiond(GError **error);

/*
 * A request that starts or flushes the session goes between these two. Meanwhile a thread finds the
 * consumer, and kills the daemons if their log shows that the request would never return.
 */
void mc_services_begin_request(void);
void mc_services_end_request(void);

/* Readable when the daemons have written something for mc_services_failure() to look at. */
int mc_services_log_fd(void);

/* Why the daemons can't record any more, or NULL while they can. */
const char *mc_services_failure(void);

/* A limit of the system's that the daemons said they met, which explains a failure; or NULL. */
const char *mc_services_limit_met(void);

/* 0 until it is found. */
pid_t mc_services_consumer(void);

/* Sets the error to say so, with what the daemon logged last. Returns false. */
bool mc_services_died(const char *name, GError **error);

void mc_services_stop(void);

#endif /* MC_RECORD_SESSION_SERVICES_H */
