/* SPDX-License-Identifier: MIT */
#include "runtime/clock.h"

#include <time.h>

#include "base/compiler.h"
#include "runtime/dynamic.h"

#define CALIBRATION_ROUNDS 8

static int (*read_clock)(clockid_t, struct timespec *) = clock_gettime;
static uint32_t costs[2]; /* plus 1, once known */

/* libfaketime and its like interpose the clock, and call what we wrap. Ask libc itself. */
void mc_clock_start(void)
{
	const char *name = sizeof(time_t) > sizeof(long) ? "__clock_gettime64" : "clock_gettime";
	void *function = mc_libc_symbol(name);

	if (function)
		read_clock = function;
}

uint64_t mc_clock_read(enum mc_clock clock)
{
	struct timespec now = { 0 };

	read_clock(clock == MC_CLOCK_CPU ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* The mean of a few readings, without the slowest, which may have been interrupted. */
static MC_COLD uint32_t calibrate(enum mc_clock clock)
{
	uint64_t sum = 0, slowest = 0;

	for (int i = 0; i <= CALIBRATION_ROUNDS; i++) {
		uint64_t start = mc_clock_read(clock), cost = mc_clock_read(clock) - start;

		sum += cost;
		if (cost > slowest)
			slowest = cost;
	}
	return (sum - slowest) / CALIBRATION_ROUNDS;
}

uint64_t mc_clock_since(enum mc_clock clock, uint64_t start)
{
	uint64_t end = mc_clock_read(clock);
	uint32_t cost = mc_load(&costs[clock]);

	if (unlikely(!cost)) {
		cost = calibrate(clock) + 1;
		mc_store(&costs[clock], cost);
	}
	return end > start + cost - 1 ? end - start - (cost - 1) : 0;
}
