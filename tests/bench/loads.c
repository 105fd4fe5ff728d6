/* SPDX-License-Identifier: MIT */
/* loads NAME COUNT [THREADS]: programs that do one thing, COUNT times in all. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../programs/keep.h"

#define HELD 1024
#define STORM_LEVELS 16
#define STORM_STACKS 256
#define BUSY_STACKS 2500
#define TICKS_PER_SECOND 5

static long count;
static pthread_barrier_t everyone;
static __thread void *held[HELD];
static __thread char to[256], from[256];
static __thread void (*action)(unsigned long turn);

static void copy(unsigned long turn)
{
	volatile size_t size = 16 + turn % 199;

	KEEP(memcpy(to, from, size));
}

static void replace_block(unsigned long turn)
{
	free(held[turn % HELD]);
	/* With every size from every stack, heaptrack 1.4 runs out of memory. */
	held[turn % HELD] = malloc(16 + turn % 200);
}

/* Each bit of the path picks one of two call sites, so each path is a stack of its own. */
KEEP_FUNCTION static void descend(unsigned long turn, unsigned long path, int levels)
{
	if (!levels) {
		action(turn);
		KEEP(0);
	} else if (path & 1) {
		descend(turn, path >> 1, levels - 1);
		KEEP(1);
	} else {
		descend(turn, path >> 1, levels - 1);
		KEEP(2);
	}
}

static void storm(void (*what)(unsigned long))
{
	action = what;
	for (long turn = 0; turn < count; turn++)
		descend(turn, turn % STORM_STACKS, STORM_LEVELS);
}

static void memcpy_storm(void)
{
	storm(copy);
}

static void malloc_storm(void)
{
	storm(replace_block);
}

/* Each thread fills a batch, and frees the one that it gets in exchange. */
static void trade(void)
{
	static void **_Atomic on_offer;
	static __thread void **batch;

	for (long turn = 0; turn < count; turn += HELD) {
		if (!batch)
			batch = calloc(HELD, sizeof(*batch));
		for (int i = 0; i < HELD; i++) {
			free(batch[i]);
			batch[i] = malloc(16 + i % 199);
		}
		batch = atomic_exchange(&on_offer, batch);
	}
}

static void tight_copies(void)
{
	for (long turn = 0; turn < count; turn++)
		copy(0);
}

static void tight_blocks(void)
{
	for (long turn = 0; turn < count; turn += 2) {
		void *block = malloc(32);

		KEEP(block);
		free(block);
	}
}

static void live_blocks(void)
{
	unsigned int seed = 1;

	for (long turn = 0; turn < count; turn++) {
		held[0] = malloc(16 + rand_r(&seed) % 200);
		KEEP(held[0]);
	}
}

static void stacks(void)
{
	action = copy;
	for (long turn = 0; turn < count; turn++)
		descend(turn, turn, 20);
}

static void copy_and_allocate(unsigned long turn)
{
	copy(turn);
	replace_block(turn);
}

/* Two rows for each count. */
static void rows(void)
{
	action = copy_and_allocate;
	for (long turn = 0; turn < count; turn++)
		descend(turn, turn, 20);
}

/* Runs for COUNT seconds. Stacks and sizes are drawn at random, so no two seconds are alike. */
static void service(void)
{
	long calls = strtol(getenv("CALLS_PER_SECOND") ?: "0", NULL, 10) / TICKS_PER_SECOND;
	unsigned int seed = 1;
	struct timespec due;

	action = copy_and_allocate;
	clock_gettime(CLOCK_MONOTONIC, &due);
	for (long tick = 0; tick < count * TICKS_PER_SECOND; tick++) {
		for (long call = 0; call < calls; call++) {
			unsigned long path = rand_r(&seed) % BUSY_STACKS;

			descend(rand_r(&seed), path, STORM_LEVELS);
		}
		due.tv_nsec += 1000000000 / TICKS_PER_SECOND;
		due.tv_sec += due.tv_nsec / 1000000000;
		due.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
	}
}

static void threads(void)
{
	malloc_storm();
	pthread_barrier_wait(&everyone);
}

static void processes(void)
{
	for (long turn = 0; turn < count; turn++) {
		if (!fork()) {
			replace_block(turn);
			KEEP(held);
			_exit(0);
		}
		wait(NULL);
	}
}

static void *run(void *load)
{
	((void (*)(void))load)();
	return NULL;
}

/* Prints the process's own peak of memory, in KiB. */
static void print_peak(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[100];

	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, "VmHWM:", 6))
			printf("%ld\n", strtol(line + 6, NULL, 10));
	fclose(status);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} loads[] = {
		{ "memcpy_storm", memcpy_storm },
		{ "malloc_storm", malloc_storm },
		{ "trade", trade },
		{ "tight_copies", tight_copies },
		{ "tight_blocks", tight_blocks },
		{ "live_blocks", live_blocks },
		{ "stacks", stacks },
		{ "rows", rows },
		{ "service", service },
		{ "threads", threads },
		{ "processes", processes },
	};
	static pthread_t workers[1000];
	long width = argc > 3 ? strtol(argv[3], NULL, 10) : 1;

	if (argc < 3 || width < 1 || width > 1000)
		return 2;
	count = strtol(argv[2], NULL, 10) / width;
	pthread_barrier_init(&everyone, NULL, width);
	for (size_t i = 0; i < sizeof(loads) / sizeof(*loads); i++) {
		if (strcmp(argv[1], loads[i].name) != 0)
			continue;
		for (int n = 0; n < width; n++)
			pthread_create(&workers[n], NULL, run, loads[i].run);
		for (int n = 0; n < width; n++)
			pthread_join(workers[n], NULL);
		print_peak();
		return 0;
	}
	return 2;
}
