/* SPDX-License-Identifier: MIT */
/* Times calls, less what reading the clock costs. */
#ifndef MC_RUNTIME_CLOCK_H
#define MC_RUNTIME_CLOCK_H

#include "runtime/state.h"

enum mc_clock {
	MC_CLOCK_WALL,
	MC_CLOCK_CPU, /* for calls that may sleep; reading it is a system call */
};

void mc_clock_start(void);

uint64_t mc_clock_read(enum mc_clock clock);

uint64_t mc_clock_since(enum mc_clock clock, uint64_t start);

static inline uint64_t mc_now(void)
{
	return mc_clock_read(MC_CLOCK_WALL);
}

/* A span of our own work, which is added to mc_self.own_ns. Spans may nest. */
struct mc_own_time {
	uint64_t started_ns, earlier_ns;
};

static inline struct mc_own_time mc_own_time_begin(void)
{
	return (struct mc_own_time){ mc_now(), mc_self.own_ns };
}

static inline void mc_own_time_end(struct mc_own_time span)
{
	mc_self.own_ns = span.earlier_ns + (mc_now() - span.started_ns);
}

#endif /* MC_RUNTIME_CLOCK_H */
