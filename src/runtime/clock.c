/* SPDX-License-Identifier: MIT */
#include "runtime/clock.h"

#include <time.h>

#include "base/file.h"

#define CALIBRATION_ROUNDS 8
#define YIELDS 50
#define NAP_NS 1000000

static uint64_t stopped_ns;
static uint32_t cpu_clock_cost; /* plus 1, once known */
static int64_t correction_ns;

void mc_clock_align(int64_t collectors_offset_ns)
{
	MC_KEEP_ERRNO();

	correction_ns =
		collectors_offset_ns - mc_time_offset_ns(collectors_offset_ns - correction_ns);
}

static uint64_t nanoseconds(clockid_t clock)
{
	struct timespec now = { 0 };

	if (unlikely(stopped_ns))
		return clock == CLOCK_MONOTONIC ? stopped_ns : 0;
	clock_gettime(clock, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

void mc_clock_forbid(void)
{
	stopped_ns = nanoseconds(CLOCK_MONOTONIC);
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

/* Naps let a holder of lower priority run. */
void mc_back_off(unsigned int attempt)
{
	long nap[] = { 0, NAP_NS };

	if (attempt < MC_SPINS)
		mc_signal_barrier();
	else if (attempt < MC_SPINS + YIELDS)
		mc_syscall(SYS_sched_yield);
	else
		mc_syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, nap, NULL);
}

/* Marsaglia's xorshift. */
uint32_t mc_random(void)
{
	uint32_t state = mc_self.random;

	if (unlikely(!state))
		state = mc_mix(mc_now(), (uintptr_t)&mc_self) | 1;
	state ^= state << 13;
	state ^= state >> 17;
	state ^= state << 5;
	return mc_self.random = state;
}
