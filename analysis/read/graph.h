/* SPDX-License-Identifier: MIT */
/* The graph that the commands run: a CTF source, a muxer, and a sink that feeds a reader. */
#ifndef MC_READ_GRAPH_H
#define MC_READ_GRAPH_H

#include <babeltrace2/babeltrace.h>

#include "read/load.h"
#include "read/reader.h"

/*
 * salvage.c: a filter for a stream that the muxer would refuse. It ends the stream where its source
 * fails: a cut one stops in the middle of an event, which must not cost the others their later
 * events.
 */
struct mc_salvage {
	/* Old LTTng wrote packets whose times overlap. Give each the time of the event before. */
	bool retime;
	unsigned int failed_streams;
};

/* Its initialization data is a struct mc_salvage. */
bt_component_class_filter *mc_salvage_class_new(void);

struct mc_graph_source {
	const char *class_name;	    /* "fs" or "lttng-live" */
	const GPtrArray *inputs;    /* of strings */
	const char *if_no_session;  /* for lttng-live: "continue" or "fail" */
	struct mc_salvage *salvage; /* if set, each stream goes through that filter */
};

/* Free it before the reader. */
struct mc_graph *mc_graph_new(const struct mc_graph_source *source, struct mc_reader *reader,
			      GError **error);
void mc_graph_free(struct mc_graph *graph);

/* Passes a few messages to the reader. */
enum mc_live_status mc_graph_step(struct mc_graph *graph, GError **error);

/* The domain of the errors that come from a source or the muxer, not from the reader. */
#define MC_GRAPH_ERROR g_quark_from_static_string("memcaller-graph")

#endif /* MC_READ_GRAPH_H */
