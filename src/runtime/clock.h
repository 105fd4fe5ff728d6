/* SPDX-License-Identifier: MIT */
/* The clocks, in nanoseconds. */
#ifndef MC_RUNTIME_CLOCK_H
#define MC_RUNTIME_CLOCK_H

#include "runtime/state.h"

/* The clocks stand still from now on: reading one would kill the program. */
void mc_clock_forbid(void);

/* Makes mc_now() agree with a collector that may be in another time namespace. */
void mc_clock_align(int64_t collectors_offset_ns);

uint64_t mc_now(void);

/* The thread's. Reading it is a system call. */
uint64_t mc_cpu_time(void);

/* Less what reading it costs. */
uint64_t mc_cpu_time_since(uint64_t start);

/* Seeded from the clock, and never 0. */
uint32_t mc_random(void);

/* Waits for a lock, longer with each attempt. The first few only spin; all take two seconds. */
#define MC_SPINS 200
#define MC_PATIENCE 2250

void mc_back_off(unsigned int attempt);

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
