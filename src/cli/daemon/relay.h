/* SPDX-License-Identifier: MIT */
/* A relay daemon of our own, on loopback, through which a viewer reads a live session. */
#ifndef MC_CLI_DAEMON_RELAY_H
#define MC_CLI_DAEMON_RELAY_H

#include <glib.h>
#include <stdbool.h>

struct mc_relay {
	char *url; /* for the session */
	char *viewer_url;
};

/* It writes the trace in the current folder. */
bool mc_relay_start(struct mc_relay *relay, const char *session, GError **error);

/* Waits, for two seconds at most, until a viewer is connected or until none is. */
void mc_relay_wait_for_viewer(const char *viewer_url, bool connected);

#endif /* MC_CLI_DAEMON_RELAY_H */
