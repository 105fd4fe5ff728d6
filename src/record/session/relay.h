/* SPDX-License-Identifier: MIT */
/* A relay daemon of our own, on loopback, through which a viewer reads a live session. */
#ifndef MC_RECORD_SESSION_RELAY_H
#define MC_RECORD_SESSION_RELAY_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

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

#endif /* MC_RECORD_SESSION_RELAY_H */
