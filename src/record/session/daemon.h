/* SPDX-License-Identifier: MIT */
/*
 * The private LTTng daemons and their one session, as the launcher sees them. A separate process,
 * the supervisor, does the work: it runs beside the program, and it outlives a launcher that is
 * killed for long enough to flush the trace and remove everything.
 */
#ifndef MC_RECORD_SESSION_DAEMON_H
#define MC_RECORD_SESSION_DAEMON_H

#include <sys/types.h>

#include "common/warnings.h"
#include "record/session/session.h"

struct mc_daemon_options {
	const char *folder; /* an existing one for the trace; NULL for a temporary one */
	struct mc_session_options session; /* the supervisor gives it a name and a home */
	gid_t group; /* whose members' programs may register; (gid_t)-1 for none */
};

enum mc_daemon_state {
	MC_DAEMON_STARTING,
	MC_DAEMON_READY,
	MC_DAEMON_ENDED,
};

struct mc_daemon {
	enum mc_daemon_state state;
	bool was_ready;
	char *home; /* the LTTNG_HOME that finds it */
	char *folder;
	char *live_url;
	struct mc_warnings warnings; /* each is a reason why the trace is incomplete */
	pid_t supervisor;
	int socket;
};

/* Returns at once: the session exists when the state becomes ready. */
struct mc_daemon *mc_daemon_start(const struct mc_daemon_options *options, GError **error);

/* Call it when the socket is readable, until the state is ended. */
void mc_daemon_read(struct mc_daemon *daemon);

bool mc_daemon_wait_ready(struct mc_daemon *daemon, GError **error);

/* Sets the error to why there is no trace. Returns false. */
bool mc_daemon_explain(const struct mc_daemon *daemon, GError **error);

/* Returns when nothing more will be written to the trace. */
void mc_daemon_finish(struct mc_daemon *daemon);

/* Returns when the daemons are gone. Removes the home, and a temporary trace with it. */
void mc_daemon_close(struct mc_daemon *daemon);

/* LTTng's wake-up pages in /dev/shm, for this process's user. Fails only for want of room. */
bool mc_wait_pages_allocate(GError **error);

/* Removes the page of a user that won't be seen again. */
void mc_wait_pages_remove(uid_t user);

/* A relay daemon of our own, on loopback, through which a viewer reads a live session. */
struct mc_relay {
	int filter_fd;	/* the library */
	int sockets_fd; /* the table of TCP sockets, with their owners' real uids */
	uid_t user;
	pid_t pid;
	char *url; /* for the session */
	char *viewer_url;
};

/* Call it before taking another identity. */
bool mc_relay_prepare(struct mc_relay *relay, GError **error);

/* It writes the trace in the current folder, and admits root, our user and "daemons_user". */
bool mc_relay_start(struct mc_relay *relay, const char *session, uid_t daemons_user,
		    GError **error);

/* Waits, for two seconds at most, until a viewer is connected or until none is. */
void mc_relay_wait_for_viewer(const char *viewer_url, bool connected);

#endif /* MC_RECORD_SESSION_DAEMON_H */
