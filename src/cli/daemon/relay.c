/* SPDX-License-Identifier: MIT */
#include "cli/daemon/relay.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/daemon/services.h"
#include "cli/system.h"

#define VIEWER_WAIT_US (2 * G_USEC_PER_SEC)
#define VIEWER_POLL_US 20000
#define START_POLL_US 2000

enum {
	CONTROL,
	DATA,
	LIVE,
	PORT_COUNT
};

/* Looks in the kernel's table, since the relay daemon would take a probe for a peer. */
static bool has_socket(unsigned int port, unsigned int state)
{
	g_autofree char *pattern = g_strdup_printf(": %08X:%04X [0-9A-F:]+ %02X ",
						   htonl(INADDR_LOOPBACK), port, state);
	g_autofree char *table = NULL;

	return g_file_get_contents("/proc/net/tcp", &table, NULL, NULL) &&
	       g_regex_match_simple(pattern, table, 0, 0);
}

/* Holds a port for as long as the keeper lives. The relay daemon can still bind it and listen. */
static bool reserve_port(unsigned int *port)
{
	int fd = mc_bind_loopback(port);

	return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0;
}

static bool spawn_and_wait(const unsigned int *ports, GError **error)
{
	g_autofree char *control = g_strdup_printf("-Ctcp://127.0.0.1:%u", ports[CONTROL]);
	g_autofree char *data = g_strdup_printf("-Dtcp://127.0.0.1:%u", ports[DATA]);
	g_autofree char *live = g_strdup_printf("-Ltcp://127.0.0.1:%u", ports[LIVE]);
	const char *const command[] = { "lttng-relayd",	    control, data, live,
					"-o/proc/self/cwd", NULL };
	pid_t pid = mc_services_spawn(command, error);

	for (int i = 0; pid && i < PORT_COUNT; i++) {
		while (!has_socket(ports[i], TCP_LISTEN)) {
			if (mc_process_state(pid) == 'Z')
				return mc_services_died("lttng-relayd", error);
			g_usleep(START_POLL_US);
		}
	}
	return pid != 0;
}

bool mc_relay_start(struct mc_relay *relay, const char *session, GError **error)
{
	bool isolated = mc_gate_isolate(&relay->gate);
	unsigned int ports[PORT_COUNT];

	for (int i = 0; i < PORT_COUNT; i++) {
		if (!reserve_port(&ports[i]))
			return mc_launch_fail(error, errno, "can't find a port on 127.0.0.1");
	}
	relay->live_port = ports[LIVE];
	relay->url = g_strdup_printf("net://127.0.0.1:%u:%u", ports[CONTROL], ports[DATA]);
	relay->viewer_url = g_strdup_printf("net://127.0.0.1:%u/host/%s/%s",
					    isolated ? relay->gate.port : ports[LIVE],
					    g_get_host_name(), session);
	if (!spawn_and_wait(ports, error))
		return false;
	if (isolated)
		mc_gate_serve(&relay->gate, ports[LIVE]);
	return true;
}

static void wait_for_connection(unsigned int port, bool connected)
{
	gint64 deadline = g_get_monotonic_time() + VIEWER_WAIT_US;

	while (has_socket(port, TCP_ESTABLISHED) != connected && g_get_monotonic_time() < deadline)
		g_usleep(VIEWER_POLL_US);
}

void mc_relay_wait_for_viewer(const char *viewer_url)
{
	wait_for_connection(strtoul(viewer_url + strlen("net://127.0.0.1:"), NULL, 10), true);
}

void mc_relay_drain(const struct mc_relay *relay)
{
	wait_for_connection(relay->live_port, false);
}
