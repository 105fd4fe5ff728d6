// SPDX-License-Identifier: MIT
/*
 * Traces are read one after another, each in a graph of its own. A single graph would hold a
 * descriptor for every stream, and its muxer would look at each of them for every event.
 */
#include "read/load.h"

#include <setjmp.h>
#include <signal.h>

#include "read/perf-data/access.h"
#include "report/terminal.h"
#include "read/graph.h"
#include "report/pipeline.h"
#include "read/traces/traces.h"

#define BATCHES_PER_UPDATE 1024

struct load {
	struct mc_reader *reader;
	struct mc_progress progress;
	uint64_t packets;
	unsigned int batches;
	unsigned int damaged; /* traces that failed, and whose recorders hadn't said so */
	GError *damage;	      /* the first of them */
};

static bool run_graph(struct load *load, const struct mc_graph_source *source, GError **error)
{
	bt_graph *graph = mc_graph_new(source, load->reader, error);
	bt_graph_run_once_status status;

	if (!graph)
		return false;
	while ((status = bt_graph_run_once(graph)) == BT_GRAPH_RUN_ONCE_STATUS_OK) {
		struct mc_reader_progress done;

		if (load->batches++ % BATCHES_PER_UPDATE)
			continue;
		done = mc_reader_progress(load->reader);
		mc_progress_update(&load->progress, done.events,
				   done.packets <= load->packets && load->packets
					   ? (double)done.packets / load->packets
					   : -1);
	}
	if (status != BT_GRAPH_RUN_ONCE_STATUS_END)
		mc_graph_fail(error);
	bt_graph_put_ref(graph);
	return status == BT_GRAPH_RUN_ONCE_STATUS_END;
}

static sigjmp_buf escape;

static void escape_from_abort(int number G_GNUC_UNUSED)
{
	siglongjmp(escape, 1);
}

/*
 * Only decoding can tell whether the inside of a packet is sound, and on some garbage, such as a
 * time that overflows, babeltrace2 aborts. The graph is then abandoned, and the user gets an error.
 */
static bool run_graph_guarded(struct load *load, const struct mc_graph_source *source,
			      GError **error)
{
	struct sigaction guard = { .sa_handler = escape_from_abort }, before;
	volatile bool read = false;

	sigaction(SIGABRT, &guard, &before);
	if (!sigsetjmp(escape, true)) {
		read = run_graph(load, source, error);
	} else {
		bt_current_thread_clear_error();
		g_clear_error(error);
		g_set_error(error, MC_GRAPH_ERROR, 0, "a value is impossible");
	}
	sigaction(SIGABRT, &before, NULL);
	return read;
}

/* One bad trace doesn't stop the others. What was read of it before the damage counts. */
static void note_failure(struct load *load, const struct mc_trace *trace, const GError *failure)
{
	const struct mc_folder *first = trace->folders->pdata[0];
	bool undecodable = g_error_matches(failure, MC_GRAPH_ERROR, 0);

	mc_aggregator_warn(mc_reader_aggregator(load->reader), true,
			   "%s could not be read to its end: %s.", first->path, failure->message);
	if ((undecodable && first->faulted) || load->damaged++)
		return;
	if (undecodable)
		mc_fail(&load->damage, "%s: its metadata or a stream is damaged (%s)", first->path,
			failure->message);
	else
		mc_fail(&load->damage, "%s: %s", first->path, failure->message);
}

static void read_trace(struct load *load, const struct mc_trace *trace)
{
	g_autoptr(GPtrArray) inputs = g_ptr_array_new();
	struct mc_graph_source source = { .class_name = "fs", .inputs = inputs };
	struct mc_salvage salvage = { 0 };
	unsigned int cut_streams = 0;
	g_autoptr(GError) failure = NULL;

	for (unsigned int i = 0; i < trace->folders->len && !failure; i++) {
		struct mc_folder *folder = trace->folders->pdata[i];

		mc_reader_add_folder(load->reader, folder->path);
		g_ptr_array_add(inputs, (void *)mc_folder_open(folder, &failure));
		cut_streams += folder->cut_streams;
		salvage.retime |= folder->overlaps;
	}
	source.salvage = cut_streams || salvage.retime ? &salvage : NULL;
	if (!failure && run_graph_guarded(load, &source, &failure) &&
	    salvage.failed_streams > cut_streams)
		g_set_error(&failure, MC_GRAPH_ERROR, 0, "cannot decode an event");
	for (unsigned int i = 0; i < trace->folders->len; i++)
		mc_folder_close(trace->folders->pdata[i]);
	if (failure)
		note_failure(load, trace, failure);
}

static bool read_traces(struct mc_reader *reader, const struct mc_traces *found, GError **error)
{
	struct load load = { .reader = reader, .packets = found->packets };

	for (unsigned int i = 0; i < found->losses->len; i++)
		mc_aggregator_warn(mc_reader_aggregator(reader), true, "%s",
				   (char *)found->losses->pdata[i]);
	for (unsigned int i = 0; i < found->traces->len; i++) {
		if (i)
			mc_reader_next_trace(reader);
		read_trace(&load, found->traces->pdata[i]);
	}
	mc_progress_end(&load.progress);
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
	g_autoptr(mc_traces_t) found = mc_traces_find(paths, error);
	g_autoptr(mc_reader_t) reader = found ? mc_reader_new(options) : NULL;
	struct mc_profile *profile;
	bool empty;

	if (!found || !read_traces(reader, found, error))
		return NULL;
	empty = !mc_aggregator_has_events(mc_reader_aggregator(reader)) && !options->perf_data;
	if (empty && found->in_progress) {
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
struct mc_profile *mc_load_profile(const char *const *paths, const struct mc_options *options,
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
			profile,
			"Only the accesses in %s are shown. Report each trace by itself for the others.",
			first);
	return profile;
}

bool mc_report(const char *const *paths, const struct mc_options *options, FILE *out,
	       GError **error)
{
	g_autoptr(mc_profile_t) profile = mc_load_profile(paths, options, error);

	return profile && mc_pipeline_write(profile, options, out, error);
}
