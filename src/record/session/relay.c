/* SPDX-License-Identifier: MIT */
#include "record/session/daemon.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/session/peer-filter.h"
#include "record/session/supervisor.h"
#include "record/system.h"

#define VIEWER_WAIT_US (2 * G_USEC_PER_SEC)
#define VIEWER_POLL_US 20000
#define START_POLL_US 2000

enum {
	CONTROL,
	DATA,
	LIVE,
	PORT_COUNT
};

/* Looks in the kernel's table, since the relay daemon would take a trial connection for a peer. */
static bool has_socket(unsigned int port, unsigned int state, const char *owner)
{
	g_autofree char *pattern = g_strdup_printf(": %08X:%04X [0-9A-F:]+ %02X( +\\S+){3} +%s",
						   htonl(INADDR_LOOPBACK), port, state, owner);
	g_autofree char *table = NULL;

	return g_file_get_contents("/proc/net/tcp", &table, NULL, NULL) &&
	       g_regex_match_simple(pattern, table, 0, 0);
}

/* Holds a port until the supervisor ends. The relay daemon can still bind it and listen. */
static bool reserve_port(unsigned int *port)
{
	int fd = mc_bind_loopback(port);

	return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0;
}

bool mc_relay_prepare(struct mc_relay *relay, GError **error)
{
	g_autofree char *filter = g_build_filename(mc_library_dir(), MC_PEER_FILTER_LIBRARY, NULL);

	relay->user = geteuid();
	relay->filter_fd = open(filter, O_RDONLY);
	if (relay->filter_fd < 0)
		return mc_fail(error, "a live recording needs %s: %m", filter);
	relay->sockets_fd = open("/proc/net/tcp", O_RDONLY);
	return relay->sockets_fd >= 0 || mc_fail(error, "a live recording needs /proc/net/tcp: %m");
}

/* The library goes by its descriptor: its path may have a space, or be closed to the daemon. */
static pid_t spawn_filtered(const struct mc_relay *relay, const unsigned int *ports,
			    uid_t daemons_user, GError **error)
{
	g_autofree char *control = g_strdup_printf("-Ctcp://127.0.0.1:%u", ports[CONTROL]);
	g_autofree char *data = g_strdup_printf("-Dtcp://127.0.0.1:%u", ports[DATA]);
	g_autofree char *live = g_strdup_printf("-Ltcp://127.0.0.1:%u", ports[LIVE]);
	g_autofree char *preload = g_strdup_printf("LD_PRELOAD=/proc/self/fd/%d", relay->filter_fd);
	g_autofree char *settings = g_strdup_printf(MC_PEER_FILTER_VARIABLE "=%d 0 %u %u",
						    relay->sockets_fd, relay->user, daemons_user);
	const char *const command[] = { "env",	 preload, settings, "lttng-relayd",
					control, data,	  live,	    "-o/proc/self/cwd",
					NULL };
	pid_t pid = mc_services_spawn(command, error);

	close(relay->filter_fd);
	close(relay->sockets_fd);
	return pid;
}

static bool wait_until_listening(pid_t pid, const unsigned int *ports, GError **error)
{
	g_autofree char *owner = g_strdup_printf("%u ", geteuid());

	for (int i = 0; i < PORT_COUNT; i++) {
		while (!has_socket(ports[i], TCP_LISTEN, owner)) {
			if (mc_proc_stat(pid).state == 'Z')
				return mc_services_died("lttng-relayd", error);
			g_usleep(START_POLL_US);
		}
	}
	return true;
}

/* The dynamic loader carries on without a preload that it can't load. */
static bool check_filter(pid_t pid, GError **error)
{
	g_autofree char *maps = mc_proc_text(pid, "maps");

	return strstr(maps, MC_PEER_FILTER_LIBRARY) ||
	       mc_fail(error,
		       "lttng-relayd didn't load " MC_PEER_FILTER_LIBRARY ", which keeps other "
		       "users out. It must be dynamically linked, for memcaller's CPU.");
}

bool mc_relay_start(struct mc_relay *relay, const char *session, uid_t daemons_user, GError **error)
{
	unsigned int ports[PORT_COUNT];

	for (int i = 0; i < PORT_COUNT; i++) {
		if (!reserve_port(&ports[i]))
			return mc_fail(error, "can't find a port on 127.0.0.1: %m");
	}
	relay->url = g_strdup_printf("net://127.0.0.1:%u:%u", ports[CONTROL], ports[DATA]);
	relay->viewer_url = g_strdup_printf("net://127.0.0.1:%u/host/%s/%s", ports[LIVE],
					    g_get_host_name(), session);
	relay->pid = spawn_filtered(relay, ports, daemons_user, error);
	return relay->pid && wait_until_listening(relay->pid, ports, error) &&
	       check_filter(relay->pid, error);
}

void mc_relay_wait_for_viewer(const char *viewer_url, bool connected)
{
	unsigned int port = strtoul(viewer_url + strlen("net://127.0.0.1:"), NULL, 10);
	gint64 deadline = g_get_monotonic_time() + VIEWER_WAIT_US;

	while (has_socket(port, TCP_ESTABLISHED, "") != connected &&
	       g_get_monotonic_time() < deadline)
		g_usleep(VIEWER_POLL_US);
}
