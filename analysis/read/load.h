/* SPDX-License-Identifier: MIT */
/* Reads traces and live sessions into a profile, through babeltrace2 graphs of our own. */
#ifndef MC_READ_LOAD_H
#define MC_READ_LOAD_H

#include "model/options.h"

/*
 * Merges every trace under the paths, which end with NULL. A long read shows its progress if
 * standard error is a terminal. Call it under mc_watch() for traces that may be damaged.
 */
struct mc_profile *mc_read_traces(const char *const *paths, const struct mc_options *options,
				  GError **error);

/* An LTTng live session, such as net://localhost/host/HOST/SESSION. */
struct mc_live;

/* The options must outlive it. With "wait", a session that doesn't exist yet is no error. */
struct mc_live *mc_live_open(const char *url, const struct mc_options *options, bool wait,
			     GError **error);
void mc_live_close(struct mc_live *live);

enum mc_live_status {
	MC_LIVE_MORE, /* the time ran out first */
	MC_LIVE_IDLE, /* nothing more has arrived: sleep a little */
	MC_LIVE_ENDED,
	MC_LIVE_FAILED,
};

/* Takes in what has arrived, for about budget_ms at most. */
enum mc_live_status mc_live_read(struct mc_live *live, int budget_ms, GError **error);

/*
 * The totals so far, as of profile->end_ns. Each call refreshes the same profile, and a
 * row keeps its address and id, so a rate is the difference between two calls.
 */
struct mc_profile *mc_live_profile(struct mc_live *live, GError **error);

#endif /* MC_READ_LOAD_H */
