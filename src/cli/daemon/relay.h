/* SPDX-License-Identifier: MIT */
/* A relay daemon of our own, on loopback, through which a viewer reads a live session. */
#ifndef MC_CLI_DAEMON_RELAY_H
#define MC_CLI_DAEMON_RELAY_H

#include <glib.h>
#include <stdbool.h>

#include "cli/daemon/gate.h"

struct mc_relay {
	struct mc_gate gate; /* prepared by the caller */
	unsigned int live_port;
	char *url; /* for the session */
	char *viewer_url;
};

/* It writes the trace in the current folder. */
bool mc_relay_start(struct mc_relay *relay, const char *session, GError **error);

/* These wait, for two seconds at most, until a viewer is connected and until none is. */
void mc_relay_wait_for_viewer(const char *viewer_url);
void mc_relay_drain(const struct mc_relay *relay);

#endif /* MC_CLI_DAEMON_RELAY_H */
