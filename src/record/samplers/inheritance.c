/* SPDX-License-Identifier: MIT */
#include "record/samplers/inheritance.h"

#include <inttypes.h>

#include "base/log.h"

#define NS_PER_MS UINT64_C(1000000)

/* To copy one event and free it again. It was measured at 1.6 to 4 us on x86-64. */
#define EVENT_COST_NS 2000

/* A cost matters from this share of the time up. */
#define SHARE 10
#define LEAST_COST_NS (50 * NS_PER_MS)

/* More than a pool has, and enough to have shown the stacks of the threads to come. */
#define MANY_TASKS 1000

void mc_inheritance_add_task(struct mc_inheritance *inheritance, const struct mc_events *events,
			     uint64_t time_ns)
{
	if (!inheritance->tasks++)
		inheritance->first_ns = time_ns;
	inheritance->latest_ns = time_ns;
	inheritance->cost_ns += (uint64_t)mc_events_inherited(events) * EVENT_COST_NS;
}

/* The counts and the owners of faults don't depend on these two streams. */
void mc_inheritance_limit(struct mc_inheritance *inheritance, struct mc_events *events)
{
	if (inheritance->cut || inheritance->tasks < MANY_TASKS ||
	    inheritance->cost_ns * SHARE < inheritance->latest_ns - inheritance->first_ns)
		return;
	mc_log("threads start so often that only sparse stacks are taken from now on");
	mc_events_drop(events, MC_STREAM_DENSE_STACKS);
	mc_events_drop(events, MC_STREAM_MAJOR_STACKS);
	inheritance->cut = true;
}

static uint64_t to_ns(struct timeval time)
{
	return (time.tv_sec * (uint64_t)G_USEC_PER_SEC + time.tv_usec) * 1000;
}

void mc_inheritance_report(const struct mc_inheritance *inheritance, struct mc_collector *collector,
			   const struct rusage *usage)
{
	uint64_t cpu_ns = usage ? to_ns(usage->ru_utime) + to_ns(usage->ru_stime) : 0;

	if (inheritance->cost_ns >= MAX(LEAST_COST_NS, cpu_ns / SHARE))
		mc_collector_notice(collector, "sampling-slows-threads", false,
				    "Sampling added roughly %" PRIu64
				    " ms to starting and ending %" PRIu64
				    " threads and processes. To time them, record with "
				    "--track copy,fill,heap,map,io.",
				    inheritance->cost_ns / NS_PER_MS, inheritance->tasks);
}
