/* SPDX-License-Identifier: MIT */
/*
 * The kernel copies every event, of every CPU, for each new thread or process. This keeps track of
 * what that costs the program, cuts it where it is much, and reports the rest.
 */
#ifndef MC_RECORD_SAMPLERS_INHERITANCE_H
#define MC_RECORD_SAMPLERS_INHERITANCE_H

#include "record/collector/collector.h"
#include "record/samplers/events.h"

struct mc_inheritance {
	uint64_t tasks;
	uint64_t cost_ns;
	uint64_t first_ns, latest_ns;
	bool cut;
};

void mc_inheritance_add_task(struct mc_inheritance *inheritance, const struct mc_events *events,
			     uint64_t time_ns);

/* Not while the events are being read. */
void mc_inheritance_limit(struct mc_inheritance *inheritance, struct mc_events *events);

/* The usage is the program's, or NULL. */
void mc_inheritance_report(const struct mc_inheritance *inheritance, struct mc_collector *collector,
			   const struct rusage *usage);

#endif /* MC_RECORD_SAMPLERS_INHERITANCE_H */
