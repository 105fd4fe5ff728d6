/* SPDX-License-Identifier: MIT */
/* Finds the traces under some paths, and checks each before babeltrace2 sees it. */
#ifndef MC_READ_TRACES_TRACES_H
#define MC_READ_TRACES_TRACES_H

#include "read/traces/folder.h"

/* The folders that share a UUID: one trace's rotation chunks or snapshots. */
struct mc_trace {
	GPtrArray *folders; /* struct mc_folder */
	int64_t begin_ns;
};

struct mc_traces {
	GPtrArray *traces;	     /* struct mc_trace, the earliest first */
	struct mc_warnings warnings; /* what can't be read, and what the recorders left */
	uint64_t packets;
	bool in_progress;
};

/*
 * The paths end with NULL. Each must hold a trace; one that is given twice counts once. A damaged
 * trace is an error only if there is no other.
 */
bool mc_traces_find(struct mc_traces *found, const char *const *paths, GError **error);

/* Call it even after a failure. */
void mc_traces_clear(struct mc_traces *traces);

typedef struct mc_traces mc_traces_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mc_traces_t, mc_traces_clear)

#endif /* MC_READ_TRACES_TRACES_H */
