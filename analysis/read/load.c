// SPDX-License-Identifier: MIT
/*
 * Traces are read one after another, each in a graph of its own. A single graph would hold a
 * descriptor for every stream, and its muxer would look at each of them for every event.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/units.h"
#include "read/graph.h"
#include "read/perf-data/perf-data.h"
#include "read/traces/traces.h"
#include "read/watch.h"

#define STEPS_PER_UPDATE 64
#define PROGRESS_DELAY_US 700000
#define PROGRESS_PERIOD_US 200000
#define CLEAR_LINE "\r\033[K"

struct load {
	struct mc_reader *reader;
	uint64_t packets;
	int64_t progress_due_us; /* INT64_MAX unless standard error is a terminal */
	bool progress_shown;
	unsigned int steps;
	unsigned int damaged; /* traces that failed, and whose recorders hadn't said so */
	GError *damage;	      /* the first of them */
};

static void show_progress(struct load *load)
{
	int64_t now = g_get_monotonic_time();

	if (now < load->progress_due_us)
		return;
	load->progress_due_us = now + PROGRESS_PERIOD_US;
	load->progress_shown = true;
	fprintf(stderr, CLEAR_LINE "Reading: %s events", mc_count(load->reader->events).text);
	if (load->reader->packets <= load->packets && load->packets)
		fprintf(stderr, ", %s", mc_percent(load->reader->packets, load->packets).text);
}

static bool run_graph(struct load *load, const struct mc_graph_source *source, GError **error)
{
	enum mc_live_status status = MC_LIVE_FAILED;
	struct mc_graph *graph;

	mc_watch_begin_graph(load->packets);
	graph = mc_graph_new(source, load->reader, error);
	while (graph && (status = mc_graph_step(graph, error)) == MC_LIVE_MORE) {
		if (++load->steps % STEPS_PER_UPDATE == 0)
			show_progress(load);
	}
	g_clear_pointer(&graph, mc_graph_free);
	mc_watch_end_graph();
	return status == MC_LIVE_ENDED;
}

/* One bad trace doesn't stop the others. What was read of it before the damage counts. */
static void note_failure(struct load *load, const GPtrArray *folders, const GError *failure)
{
	const struct mc_folder *first = folders->pdata[0];
	bool undecodable = g_error_matches(failure, MC_GRAPH_ERROR, 0);

	mc_warn(&load->reader->losses.warnings, "damaged-trace", true,
		"%s could not be read to its end: %s.", first->path, failure->message);
	if ((undecodable && first->has_notices) || load->damaged++)
		return;
	if (undecodable)
		mc_fail(&load->damage, "%s: its metadata or a stream is damaged (%s)", first->path,
			failure->message);
	else
		mc_fail(&load->damage, "%s: %s", first->path, failure->message);
}

static void read_trace(struct load *load, const GPtrArray *folders)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(GPtrArray) inputs = mc_folders_open(folders, mc_watch_scratch(), &failure);
	struct mc_graph_source source = { .class_name = "fs", .inputs = inputs };
	struct mc_salvage salvage = { 0 };
	unsigned int cut_streams = 0;

	mc_for_each(const struct mc_folder, folder, folders) {
		mc_reader_add_folder(load->reader, folder->path);
		cut_streams += folder->cut_streams;
		salvage.retime |= folder->overlaps;
	}
	source.salvage = cut_streams || salvage.retime ? &salvage : NULL;
	if (inputs && run_graph(load, &source, &failure) && salvage.failed_streams > cut_streams)
		g_set_error(&failure, MC_GRAPH_ERROR, 0, "cannot decode an event");
	mc_scratch_remove(mc_watch_scratch());
	if (failure)
		note_failure(load, folders, failure);
}

static bool read_traces(struct mc_reader *reader, const struct mc_traces *found, GError **error)
{
	struct load load = { .reader = reader,
			     .packets = found->packets,
			     .progress_due_us = INT64_MAX };

	if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb"))
		load.progress_due_us = g_get_monotonic_time() + PROGRESS_DELAY_US;
	mc_warnings_merge(&reader->losses.warnings, &found->warnings);
	for (unsigned int i = 0; i < found->traces->len; i++) {
		if (i)
			mc_reader_next_trace(reader);
		read_trace(&load, found->traces->pdata[i]);
	}
	if (load.progress_shown)
		fputs(CLEAR_LINE, stderr);
	if (load.damage && load.damaged == found->traces->len) {
		g_propagate_error(error, load.damage);
		return false;
	}
	g_clear_error(&load.damage);
	return true;
}

static struct mc_profile *load(const char *const *paths, const struct mc_options *options,
			       GError **error)
{
	g_auto(mc_traces_t) found = { 0 };
	g_autoptr(mc_reader_t) reader = mc_reader_new(options);
	struct mc_profile *profile;
	bool empty;

	if (!mc_traces_find(&found, paths, error) || !read_traces(reader, &found, error))
		return NULL;
	empty = !mc_aggregator_has_events(reader->aggregator) && !options->perf_data;
	if (empty && found.in_progress) {
		mc_fail(error,
			"the recording is in progress, and has written nothing yet. Try again in a second");
		return NULL;
	}
	profile = mc_reader_finish(reader, error);
	if (!profile && empty && paths[0] && !paths[1])
		g_prefix_error(error, "%s: ", paths[0]);
	return profile;
}

/* record --accesses leaves perf's file in the trace. A report can join one such file. */
struct mc_profile *mc_read_traces(const char *const *paths, const struct mc_options *options,
				  GError **error)
{
	struct mc_options with_accesses = *options;
	g_autofree char *first = NULL;
	struct mc_profile *profile;
	bool more = false;

	for (const char *const *path = paths; *path && !options->perf_data; path++) {
		g_autofree char *file = g_build_filename(*path, MC_ACCESSES_FILE, NULL);

		if (!g_file_test(file, G_FILE_TEST_IS_REGULAR))
			continue;
		more = first;
		if (!first)
			with_accesses.perf_data = first = g_steal_pointer(&file);
	}
	profile = load(paths, &with_accesses, error);
	if (profile && more)
		mc_profile_warn(
			profile, "more-accesses", false,
			"Only the accesses in %s are shown. Report each trace by itself for the others.",
			first);
	return profile;
}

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
	return mc_reader_publish(live->reader, true, error) ? live->reader->profile : NULL;
}
