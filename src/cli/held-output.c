/* SPDX-License-Identifier: MIT */
/*
 * A process of its own reads the output, so the program neither waits while we analyse nor gets
 * SIGPIPE if it outlives us. That process ends with the last writer.
 */
#include "cli/commands.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/units.h"
#include "record/system.h"

#define TAIL_BYTES ((size_t)1 << 20)

/* The holder's only descriptors. */
enum {
	INPUT,
	TERMINAL,
	REQUESTS,
	DESCRIPTORS
};

struct tail {
	char bytes[2 * TAIL_BYTES];
	size_t size;
	uint64_t dropped;
};

/* Cuts at the start of a line, if there is one. */
static void trim(struct tail *tail)
{
	const char *from, *newline;

	if (tail->size <= TAIL_BYTES)
		return;
	from = tail->bytes + tail->size - TAIL_BYTES;
	newline = memchr(from, '\n', TAIL_BYTES - 1);
	from = newline ? newline + 1 : from;
	tail->dropped += from - tail->bytes;
	tail->size -= from - tail->bytes;
	memmove(tail->bytes, from, tail->size);
}

/* Takes all that the pipe has. Returns false at its end. */
static bool take(struct tail *tail)
{
	ssize_t size;

	if (sizeof(tail->bytes) - tail->size < TAIL_BYTES / 2)
		trim(tail);
	size = read(INPUT, tail->bytes + tail->size, sizeof(tail->bytes) - tail->size);
	tail->size += MAX(size, 0);
	return size != 0;
}

static void show(struct tail *tail)
{
	trim(tail);
	if (tail->dropped)
		printf("memcaller: the first %s of the output were dropped. Redirect it to keep "
		       "it all.\n",
		       mc_bytes(tail->dropped).text);
	fwrite(tail->bytes, 1, tail->size, stdout);
	fflush(stdout);
	tail->size = tail->dropped = 0;
}

static G_NORETURN void hold(void)
{
	struct pollfd input_and_requests[] = { { INPUT, POLLIN, 0 }, { REQUESTS, POLLIN, 0 } };
	struct pollfd *input = &input_and_requests[0], *requests = &input_and_requests[1];
	struct tail *tail = g_new0(struct tail, 1);
	bool released = false;
	char byte;

	while (input->fd >= 0 || !released) {
		poll(input_and_requests, G_N_ELEMENTS(input_and_requests), -1);
		if (!take(tail))
			input->fd = -1;
		released |= requests->revents != 0;
		if (released)
			show(tail);
		if (requests->revents &&
		    (recv(REQUESTS, &byte, 1, 0) != 1 || send(REQUESTS, &byte, 1, 0) != 1))
			requests->fd = -1;
	}
	_exit(0);
}

static void become_holder(int input, int terminal, int requests)
{
	int kept[] = { [INPUT] = input, [TERMINAL] = terminal, [REQUESTS] = requests };

	mc_block_signals(true);
	prctl(PR_SET_NAME, "mc-output");
	for (int fd = 0; fd < DESCRIPTORS; fd++)
		kept[fd] = fcntl(kept[fd], F_DUPFD, DESCRIPTORS);
	for (int fd = 0; fd < DESCRIPTORS; fd++)
		dup2(kept[fd], fd);
	closefrom(DESCRIPTORS);
	fcntl(INPUT, F_SETFL, O_NONBLOCK);
}

bool mc_held_output_start(struct mc_held_output *held, int terminal)
{
	int output[2], requests[2];
	pid_t holder;

	if (pipe2(output, O_CLOEXEC) != 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, requests) != 0)
		return false;
	fflush(stdout);
	holder = fork();
	if (holder == 0) {
		become_holder(output[0], terminal, requests[0]);
		hold();
	}
	close(output[0]);
	close(requests[0]);
	*held = (struct mc_held_output){ output[1], requests[1] };
	return holder > 0;
}

void mc_held_output_release(const struct mc_held_output *held)
{
	char done;

	if (send(held->requests, "", 1, MSG_NOSIGNAL) == 1)
		TEMP_FAILURE_RETRY(recv(held->requests, &done, 1, 0));
}
