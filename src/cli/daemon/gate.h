/* SPDX-License-Identifier: MIT */
/*
 * lttng-relayd serves anyone who connects. So it runs in a network of its own, and viewers come
 * through this gate on the machine's loopback, which admits only our user and root.
 */
#ifndef MC_CLI_DAEMON_GATE_H
#define MC_CLI_DAEMON_GATE_H

#include <stdbool.h>
#include <sys/types.h>

struct mc_gate {
	int listener;
	int sockets_fd; /* the machine's table of TCP sockets, which names their owners */
	uid_t user;
	unsigned int port;
	unsigned int inner_port;
};

/* A TCP socket that is bound to a free port of 127.0.0.1, or -1. */
int mc_bind_loopback(unsigned int *port);

/* Call it before entering any namespace. */
void mc_gate_prepare(struct mc_gate *gate);

/* Moves this process into a new network. Returns false, with the gate closed, where it may not. */
bool mc_gate_isolate(struct mc_gate *gate);

/* Passes connections on to a port of the new network, until this process ends. */
void mc_gate_serve(struct mc_gate *gate, unsigned int inner_port);

#endif /* MC_CLI_DAEMON_GATE_H */
