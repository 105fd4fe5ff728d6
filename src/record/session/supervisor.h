/* SPDX-License-Identifier: MIT */
/* The supervisor process. It ends the recording when the launcher sends a byte, or is gone. */
#ifndef MC_RECORD_SESSION_SUPERVISOR_H
#define MC_RECORD_SESSION_SUPERVISOR_H

#include "record/session/daemon.h"
#include "record/session/session.h"

#define MC_START_FAILED "LTTng couldn't start recording"

/* For starting and for flushing; and for any other request. */
#define MC_LONG_DEADLINE_S 60
#define MC_SHORT_DEADLINE_S 15

struct mc_supervisor_message {
	enum {
		MC_SUPERVISOR_READY,
		MC_SUPERVISOR_WARNING,
		MC_SUPERVISOR_ENDED
	} type;
	char id[32];
	char text[1024]; /* of a warning; or, when ready, the live session's URL */
};

G_NORETURN void mc_supervisor_run(const struct mc_daemon_options *options, const char *home,
				  int folder_fd, int socket);

/* Who the private daemons run as. The current folder must be the trace's. */
struct mc_identity {
	uid_t alias;	       /* 0 if we stayed ourselves */
	bool borrowed_folders; /* the alias is a real uid, which owns them for now */
	uid_t folder_owner;
};

bool mc_identity_assume(struct mc_identity *identity, const char *home, GError **error);

/* Call it once the daemons are gone. */
void mc_identity_leave(const struct mc_identity *identity, const char *home);

/* The daemons' processes, as the supervisor runs them: one set, in one process group. */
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

#endif /* MC_RECORD_SESSION_SUPERVISOR_H */
