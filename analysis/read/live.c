// SPDX-License-Identifier: MIT
#include <string.h>

#include "read/graph.h"
#include "read/load.h"

struct mc_live {
	struct mc_reader *reader;
	bt_graph *graph; /* NULL once the session has ended */
	char *url;
};

struct mc_live *mc_live_open(const char *url, const struct mc_options *options, bool wait,
			     GError **error)
{
	struct mc_live *live = g_new0(struct mc_live, 1);
	g_autoptr(GPtrArray) inputs = g_ptr_array_new();
	struct mc_graph_source source = { .class_name = "lttng-live",
					  .inputs = inputs,
					  .if_no_session = wait ? "continue" : "fail" };

	live->url = g_strdup(url);
	live->reader = mc_reader_new(options);
	g_ptr_array_add(inputs, live->url);
	live->graph = mc_graph_new(&source, live->reader, error);
	if (live->graph)
		return live;
	g_prefix_error(error,
		       "cannot follow %s (as in net://HOST/host/TRACED-HOST/SESSION): ", url);
	mc_live_close(live);
	return NULL;
}

void mc_live_close(struct mc_live *live)
{
	bt_graph_put_ref(live->graph);
	mc_reader_free(live->reader);
	g_free(live->url);
	g_free(live);
}

static void explain_failure(const struct mc_live *live, GError **error)
{
	g_autoptr(GError) failure = NULL;

	mc_graph_fail(&failure);
	if (!strstr(failure->message, "session-not-found-action"))
		mc_fail(error, "cannot follow %s: %s", live->url, failure->message);
	else if (MC_GREATEST_MIP >= 1)
		mc_fail(error, "cannot follow %s: the relay daemon offers no such session",
			live->url);
	else
		mc_fail(error,
			"cannot follow %s: the relay daemon offers no such session. It hides those in "
			"CTF 2 from babeltrace 2.0, so with LTTng 2.15 or later pass "
			"--trace-format=ctf-1.8 to 'lttng create'",
			live->url);
}

enum mc_live_status mc_live_read(struct mc_live *live, int budget_ms, GError **error)
{
	int64_t deadline_us = g_get_monotonic_time() + budget_ms * INT64_C(1000);
	bt_graph_run_once_status status;

	if (!live->graph)
		return MC_LIVE_ENDED;
	while ((status = bt_graph_run_once(live->graph)) == BT_GRAPH_RUN_ONCE_STATUS_OK) {
		if (g_get_monotonic_time() >= deadline_us)
			return MC_LIVE_MORE;
	}
	if (status == BT_GRAPH_RUN_ONCE_STATUS_AGAIN)
		return MC_LIVE_IDLE;
	if (status != BT_GRAPH_RUN_ONCE_STATUS_END)
		explain_failure(live, error);
	BT_GRAPH_PUT_REF_AND_RESET(live->graph);
	return status == BT_GRAPH_RUN_ONCE_STATUS_END ? MC_LIVE_ENDED : MC_LIVE_FAILED;
}

struct mc_profile *mc_live_profile(struct mc_live *live, GError **error)
{
	return mc_reader_peek(live->reader, error);
}
