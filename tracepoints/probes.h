/* SPDX-License-Identifier: MIT */
/*
 * The probes as a table of functions. Loading liblttng-ust starts threads and registers with a
 * daemon, so the runtime and the collector dlopen() the probes when they want that, and look up
 * this one symbol.
 */
#ifndef MC_PROBES_H
#define MC_PROBES_H

#include <memcaller/events.h>
#include <stdbool.h>

#define MC_PROBES_LIBRARY "libmemcaller-tracepoints.so.1"
#define MC_PROBES_SYMBOL "memcaller_probes"

/* The kinds up to io have an event per call; freeing is one more such event. */
#define MC_EVENT_FREE (MEMCALLER_KIND_IO + 1)
#define MC_CALL_EVENTS (MC_EVENT_FREE + 1)

struct mc_probes {
	/* Nonzero while some session enables the event. */
	const int *call_enabled[MC_CALL_EVENTS];
	const int *totals_enabled;

	/* Returns true for an allocation whose free must go through selected_free(). */
	bool (*call[MC_CALL_EVENTS])(struct memcaller_call *call);
	void (*selected_free)(struct memcaller_call *call);
	void (*totals)(const struct memcaller_totals *totals);
	void (*string)(const struct memcaller_string *string);
	void (*batch)(const struct memcaller_batch *batch);
	void (*block)(const struct memcaller_block *block);

	/* These reach a session whatever its filter. */
	void (*recording)(const struct memcaller_recording *recording);
	void (*process_begin)(const uint64_t *image);
	void (*process)(const struct memcaller_process *process);
	void (*process_exit)(const uint64_t *image);
	void (*process_end)(const struct memcaller_process_end *end);
	void (*module)(const struct memcaller_module *module);
	void (*notice)(const struct memcaller_notice *notice);
};

#endif /* MC_PROBES_H */
