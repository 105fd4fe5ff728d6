/* SPDX-License-Identifier: MIT */
#include "runtime/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/time-offset.h"
#include "runtime/dynamic.h"

#define CALIBRATION_ROUNDS 8

static int (*read_clock)(clockid_t, struct timespec *) = clock_gettime;
static uint32_t cpu_clock_cost; /* plus 1, once known */
static int64_t correction_ns;

/* libfaketime and its like interpose the clock, and call what we wrap. Ask libc itself. */
void mc_clock_start(void)
{
	const char *name = sizeof(time_t) > sizeof(long) ? "__clock_gettime64" : "clock_gettime";
	void *function = mc_libc_symbol(name);

	if (function)
		read_clock = function;
}

void mc_clock_align(int64_t collectors_offset_ns)
{
	int saved_errno = errno;
	int file = syscall(SYS_openat, AT_FDCWD, MC_TIME_OFFSETS, O_RDONLY | O_CLOEXEC);
	char text[48];
	long size;

	if (file >= 0) {
		size = syscall(SYS_read, file, text, sizeof(text) - 1);
		syscall(SYS_close, file);
		text[size > 0 ? size : 0] = '\0';
		correction_ns = collectors_offset_ns - mc_time_offset_ns(text);
	}
	errno = saved_errno;
}

static uint64_t nanoseconds(clockid_t clock)
{
	struct timespec now = { 0 };

	read_clock(clock, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

uint64_t mc_now(void)
{
	return nanoseconds(CLOCK_MONOTONIC) + correction_ns;
}

uint64_t mc_cpu_time(void)
{
	return nanoseconds(CLOCK_THREAD_CPUTIME_ID);
}

/* The mean of a few readings, without the slowest, which may have been interrupted. */
static MC_COLD uint32_t calibrate(void)
{
	uint64_t sum = 0, slowest = 0;

	for (int i = 0; i <= CALIBRATION_ROUNDS; i++) {
		uint64_t start = mc_cpu_time(), cost = mc_cpu_time() - start;

		sum += cost;
		if (cost > slowest)
			slowest = cost;
	}
	return (sum - slowest) / CALIBRATION_ROUNDS;
}

uint64_t mc_cpu_time_since(uint64_t start)
{
	uint64_t end = mc_cpu_time();
	uint32_t cost = mc_load(&cpu_clock_cost);

	if (unlikely(!cost)) {
		cost = calibrate() + 1;
		mc_store(&cpu_clock_cost, cost);
	}
	return end > start + cost - 1 ? end - start - (cost - 1) : 0;
}
