/* SPDX-License-Identifier: MIT */
#include "record/session/peer-filter.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NO_OWNER (-1)
#define LINE_SIZE 256
/* The kernel can skip a line when other sockets close during the read. */
#define ATTEMPTS 3
/* The queues, the timer and the retransmissions lie between a socket's state and its owner. */
#define COLUMNS_BEFORE_OWNER "00000000:00000000 00:00000000 00000000"

static long long find_owner(FILE *table, const char *ends)
{
	char line[LINE_SIZE];

	rewind(table);
	while (fgets(line, sizeof(line), table)) {
		const char *found = strstr(line, ends);

		if (found)
			return strtoll(found + strlen(ends) + strlen(COLUMNS_BEFORE_OWNER), NULL,
				       10);
	}
	return NO_OWNER;
}

/* Only an established socket counts: one that was closed is shown as root's. */
static long long owner_of(const struct sockaddr_in *peer, const struct sockaddr_in *local,
			  int table_fd)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static FILE *table;
	long long owner = NO_OWNER;
	char ends[LINE_SIZE];

	snprintf(ends, sizeof(ends), ": %08X:%04X %08X:%04X %02X ", peer->sin_addr.s_addr,
		 ntohs(peer->sin_port), local->sin_addr.s_addr, ntohs(local->sin_port),
		 TCP_ESTABLISHED);
	pthread_mutex_lock(&lock);
	table = table ?: fdopen(table_fd, "r");
	for (int i = 0; table && owner == NO_OWNER && i < ATTEMPTS; i++) {
		/* Or rewind() could reuse what is buffered. */
		fflush(table);
		owner = find_owner(table, ends);
	}
	pthread_mutex_unlock(&lock);
	return owner;
}

static bool is_admitted(int fd)
{
	char *settings = getenv(MC_PEER_FILTER_VARIABLE);
	struct sockaddr_in local = { 0 }, peer = { 0 };
	long long owner;

	if (getsockname(fd, (struct sockaddr *)&local, &(socklen_t){ sizeof(local) }) != 0)
		return false;
	if (local.sin_family == AF_UNIX)
		return true;
	if (!settings ||
	    getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){ sizeof(peer) }) != 0)
		return false;
	owner = owner_of(&peer, &local, (int)strtol(settings, &settings, 10));
	while (*settings == ' ') {
		if (strtoll(settings, &settings, 10) == owner)
			return true;
	}
	return false;
}

/* A failure would end the daemon, so it gets a socket that has hung up in the stranger's place. */
__attribute__((visibility("default"))) int accept(int listener, __SOCKADDR_ARG address,
						  socklen_t *restrict size)
{
	int fd = accept4(listener, address, size, 0);

	if (fd < 0 || is_admitted(fd))
		return fd;
	close(fd);
	return socket(AF_INET, SOCK_STREAM, 0);
}
