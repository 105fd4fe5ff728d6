/* SPDX-License-Identifier: MIT */
#include "cli/daemon/gate.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CHUNK_SIZE 65536

static struct sockaddr_in loopback(unsigned int port)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons(port),
				     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
}

int mc_bind_loopback(unsigned int *port)
{
	struct sockaddr_in address = loopback(0);
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -1;
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) != 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }) != 0) {
		close(fd);
		return -1;
	}
	*port = ntohs(address.sin_port);
	return fd;
}

void mc_gate_prepare(struct mc_gate *gate)
{
	gate->user = geteuid();
	gate->listener = mc_bind_loopback(&gate->port);
	gate->sockets_fd = open("/proc/net/tcp", O_RDONLY | O_CLOEXEC);
}

static void raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	ioctl(fd, SIOCSIFFLAGS, &request);
	close(fd);
}

bool mc_gate_isolate(struct mc_gate *gate)
{
	if (gate->sockets_fd < 0 || listen(gate->listener, SOMAXCONN) != 0 ||
	    unshare(CLONE_NEWNET) != 0) {
		close(gate->listener);
		return false;
	}
	raise_loopback();
	return true;
}

static bool is_admitted(const struct mc_gate *gate, const struct sockaddr_in *peer)
{
	/* Its two ends, its state, three columns that don't matter, and its owner. */
	g_autofree char *pattern =
		g_strdup_printf(": %08X:%04X %08X:%04X %02X( +\\S+){3} +(0|%u) ",
				peer->sin_addr.s_addr, ntohs(peer->sin_port),
				htonl(INADDR_LOOPBACK), gate->port, TCP_ESTABLISHED, gate->user);
	g_autoptr(GString) table = g_string_new(NULL);
	char chunk[CHUNK_SIZE];

	lseek(gate->sockets_fd, 0, SEEK_SET);
	for (ssize_t size; (size = read(gate->sockets_fd, chunk, sizeof(chunk))) > 0;)
		g_string_append_len(table, chunk, size);
	return g_regex_match_simple(pattern, table->str, 0, 0);
}

static bool pass_on(int from, int to)
{
	char chunk[CHUNK_SIZE];
	ssize_t size = recv(from, chunk, sizeof(chunk), 0);

	return size > 0 && send(to, chunk, size, MSG_NOSIGNAL) == size;
}

/* A viewer waits for each reply, so one direction never has to wait for the other. */
static void *join_sockets(void *data)
{
	g_autofree struct pollfd *ends = data;
	bool open = true;

	for (int i = 0; i < 2; i++)
		setsockopt(ends[i].fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	while (open && poll(ends, 2, -1) > 0)
		open = ends[0].revents ? pass_on(ends[0].fd, ends[1].fd)
				       : pass_on(ends[1].fd, ends[0].fd);
	close(ends[0].fd);
	close(ends[1].fd);
	return NULL;
}

static bool connect_viewer(const struct mc_gate *gate, int viewer)
{
	struct sockaddr_in address = loopback(gate->inner_port);
	int relay = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	const struct pollfd ends[] = { { viewer, POLLIN, 0 }, { relay, POLLIN, 0 } };

	if (relay < 0)
		return false;
	if (connect(relay, (struct sockaddr *)&address, sizeof(address)) != 0) {
		close(relay);
		return false;
	}
	g_thread_unref(g_thread_new("mc-gate", join_sockets, g_memdup2(ends, sizeof(ends))));
	return true;
}

static void *admit_viewers(void *data)
{
	const struct mc_gate *gate = data;

	for (;;) {
		struct sockaddr_in peer = { 0 };
		int viewer = accept4(gate->listener, (struct sockaddr *)&peer,
				     &(socklen_t){ sizeof(peer) }, SOCK_CLOEXEC);

		if (viewer < 0 && errno != EINTR && errno != ECONNABORTED)
			return NULL;
		if (viewer >= 0 && !(is_admitted(gate, &peer) && connect_viewer(gate, viewer)))
			close(viewer);
	}
}

void mc_gate_serve(struct mc_gate *gate, unsigned int inner_port)
{
	gate->inner_port = inner_port;
	g_thread_unref(g_thread_new("mc-gate", admit_viewers, gate));
}
