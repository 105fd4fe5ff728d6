/* SPDX-License-Identifier: MIT */
/* Times calls, less what reading the clock costs. */
#ifndef MC_RUNTIME_CLOCK_H
#define MC_RUNTIME_CLOCK_H

#include <stdint.h>

enum mc_clock {
	MC_CLOCK_WALL,
	MC_CLOCK_CPU, /* for calls that may sleep; reading it is a system call */
};

void mc_clock_start(void);

uint64_t mc_clock_read(enum mc_clock clock);

uint64_t mc_clock_elapsed(enum mc_clock clock, uint64_t start, uint64_t end);

static inline uint64_t mc_now(void)
{
	return mc_clock_read(MC_CLOCK_WALL);
}

#endif /* MC_RUNTIME_CLOCK_H */
