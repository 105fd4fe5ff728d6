/* SPDX-License-Identifier: MIT */
/*
 * Programs that are hard on a profiler. Each takes the name of a scenario, and prints what must be
 * the same when it is recorded. Its processes tally their calls of counted() in the file "tally".
 */
#ifndef SCENARIO_H
#define SCENARIO_H

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "keep.h"

struct scenario {
	const char *name;
	void (*run)(void);
};

#define SCENARIO(name)      \
	{                   \
#name, name \
	}

static atomic_uint *tally;
static volatile size_t ten = 10;

KEEP_FUNCTION static void counted(void)
{
	char to[10];

	KEEP(memcpy(to, "123456789", ten));
	++*tally;
}

static inline void count(int times)
{
	while (times--)
		counted();
}

static inline void check(int holds, const char *what)
{
	if (holds)
		return;
	perror(what);
	_exit(99);
}

static inline pthread_t start_thread(void *(*body)(void *))
{
	pthread_t thread;

	check(!pthread_create(&thread, NULL, body, NULL), "pthread_create");
	return thread;
}

static inline void *count_in_thread(void *unused)
{
	count(3);
	return unused;
}

/* Its pauses keep a per-call trace small. */
static inline void *allocate_for_ever(void *unused)
{
	for (unsigned int turn = 0;; turn++) {
		void *block = malloc(ten + turn % 3000);

		KEEP(block);
		free(block);
		if (turn % 50 == 0)
			usleep(300);
	}
	return unused;
}

static inline int run_scenario(int argc, char **argv, const struct scenario *scenario)
{
	int errno_at_start = errno, file = open("tally", O_RDWR | O_CREAT, 0666);

	check(argc == 2 && file >= 0 && !ftruncate(file, sizeof(*tally)), "tally");
	tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	close(file);
	setvbuf(stdout, NULL, _IONBF, 0);
	printf("errno %d, descriptor %d\n", errno_at_start, file);

	while (scenario->name && strcmp(scenario->name, argv[1]) != 0)
		scenario++;
	check(scenario->name != NULL, argv[1]);
	scenario->run();
	return 0;
}

#endif /* SCENARIO_H */
