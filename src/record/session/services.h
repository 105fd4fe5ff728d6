/* SPDX-License-Identifier: MIT */
/* The daemons' processes, as the supervisor runs them: one set, in one process group. */
#ifndef MC_RECORD_SESSION_SERVICES_H
#define MC_RECORD_SESSION_SERVICES_H

#include "record/session/session.h"

extern struct mc_services {
	int log_pipe[2];       /* readable when mc_services_failure() has something to look at */
	pid_t consumer;	       /* 0 until it is found */
	const char *limit_met; /* one of the system's, which explains a failure; or NULL */
} mc_services;

/*
 * Prepares for so many traced processes at once, and points our liblttng-ctl at the home. From now
 * on, alarm() sets a deadline that kills the daemons, which ends any request that hangs.
 */
bool mc_services_init(const char *home, unsigned int processes, GError **error);

pid_t mc_services_spawn(const char *const *command, GError **error);
bool mc_services_start_sessiond(GError **error);

/*
 * Makes the request that starts or flushes the session. Meanwhile a thread finds the
 * consumer, and kills the daemons if their log shows that the request would never return.
 */
bool mc_services_request(mc_session_request *request, const struct mc_session_options *session,
			 GError **error);

/* Why the daemons can't record any more, or NULL while they can. */
const char *mc_services_failure(void);

/* Sets the error to say so, with what the daemon logged last. Returns false. */
bool mc_services_died(const char *name, GError **error);

void mc_services_stop(void);

#endif /* MC_RECORD_SESSION_SERVICES_H */
