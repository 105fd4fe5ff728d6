/* SPDX-License-Identifier: MIT */
/* The graph that the commands run: a CTF source, a muxer and sink.memcaller.callers. */
#ifndef MC_READ_GRAPH_H
#define MC_READ_GRAPH_H

#include "read/reader.h"
#include "read/salvage.h"

struct mc_graph_source {
	const char *class_name;	    /* "fs" or "lttng-live" */
	const GPtrArray *inputs;    /* of strings */
	const char *if_no_session;  /* for lttng-live: "continue" or "fail" */
	struct mc_salvage *salvage; /* if set, each stream goes through that filter */
};

/* Release it with bt_graph_put_ref(), before the reader. */
bt_graph *mc_graph_new(const struct mc_graph_source *source, struct mc_reader *reader,
		       GError **error);

/* Makes an error of babeltrace2's into ours. Returns false. */
bool mc_graph_fail(GError **error);

/* The domain of the errors that come from a source or the muxer, not from the sink. */
#define MC_GRAPH_ERROR g_quark_from_static_string("memcaller-graph")

#endif /* MC_READ_GRAPH_H */
