/* SPDX-License-Identifier: MIT */
/*
 * Holds the calls that can't be events when they are made: those from before the tracer is loaded,
 * the loader's own, and any for which the tracer would need malloc. They go out before the next
 * event of any thread, so that a free still comes before the reuse of its address.
 */
#ifndef MC_RUNTIME_BACKLOG_H
#define MC_RUNTIME_BACKLOG_H

#include "runtime/state.h"

struct mc_waiting_event {
	struct memcaller_call payload;
	unsigned int event;
	bool selected; /* a free, of a block that a filter selected */
	uintptr_t frames[];
};

/* Not 0 while any event waits. */
extern size_t mc_backlog_bytes MC_HIDDEN;

/* Copies the payload and its stack. */
void mc_backlog_add(unsigned int event, const struct memcaller_call *payload, bool selected);

typedef void mc_backlog_taker(struct mc_waiting_event *waiting, void *data);

/* Hands over each event, the oldest first. With no taker, drops them. */
void mc_backlog_drain(mc_backlog_taker *take, void *data);

/* In a forked child. */
void mc_backlog_reset(void);

#endif /* MC_RUNTIME_BACKLOG_H */
