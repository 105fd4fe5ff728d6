// SPDX-License-Identifier: MIT
#include <string.h>

#include "read/graph.h"

struct mc_live {
	struct mc_reader *reader;
	struct mc_graph *graph; /* NULL once the session has ended */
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
	g_clear_pointer(&live->graph, mc_graph_free);
	mc_reader_free(live->reader);
	g_free(live->url);
	g_free(live);
}

static void explain_failure(const struct mc_live *live, const GError *failure, GError **error)
{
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
	g_autoptr(GError) failure = NULL;
	enum mc_live_status status;

	if (!live->graph)
		return MC_LIVE_ENDED;
	do
		status = mc_graph_step(live->graph, &failure);
	while (status == MC_LIVE_MORE && g_get_monotonic_time() < deadline_us);
	if (failure)
		explain_failure(live, failure, error);
	if (status == MC_LIVE_ENDED || status == MC_LIVE_FAILED)
		g_clear_pointer(&live->graph, mc_graph_free);
	return status;
}

struct mc_profile *mc_live_profile(struct mc_live *live, GError **error)
{
	return mc_reader_peek(live->reader, error);
}
