// SPDX-License-Identifier: MIT
/* The ledger itself, and the events that describe recordings, processes and modules. */
#include "ledger/image.h"

/* An ended process waits behind this many others, in case an event of its own is late. */
#define ENDED_IMAGES_KEPT 64

struct mc_ledger *mc_ledger_new(struct mc_profile *profile, const struct mc_options *options)
{
	struct mc_ledger *ledger = g_new0(struct mc_ledger, 1);

	ledger->profile = profile;
	ledger->settled = mc_profile_new(profile->split);
	ledger->by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	ledger->images = g_ptr_array_new_with_free_func(mc_image_free);
	ledger->unsettled = g_ptr_array_new();
	ledger->recordings = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	ledger->window = options->window;
	ledger->keep_blocks = options->perf_data;
	return ledger;
}

void mc_ledger_free(struct mc_ledger *ledger)
{
	g_hash_table_unref(ledger->by_id);
	g_ptr_array_unref(ledger->images);
	g_ptr_array_unref(ledger->unsettled);
	g_queue_clear(&ledger->ended);
	g_hash_table_unref(ledger->recordings);
	mc_profile_free(ledger->settled);
	g_free(ledger);
}

void mc_ledger_advance(struct mc_ledger *ledger, const struct mc_moment *now)
{
	const struct mc_window *window = &ledger->window;

	ledger->now = *now;
	if (G_LIKELY(ledger->window_ns.set))
		return;
	mc_span_cover(&ledger->window_ns, window->from_ns ? now->ns + window->from_ns : 0);
	mc_span_cover(&ledger->window_ns,
		      mc_saturating_add(now->ns, MIN(window->to_ns, MC_LATEST_NS)));
}

void mc_ledger_stream_began(struct mc_ledger *ledger, int64_t ns)
{
	mc_span_cover(&ledger->stream_beginnings, ns);
}

struct mc_bucket *mc_ledger_bucket(struct mc_ledger *ledger)
{
	return mc_timeline_at(&ledger->sources[ledger->now.source].timeline,
			      MIN(MAX(ledger->now.ns, ledger->window_ns.first_ns), MC_LATEST_NS));
}

struct mc_ledger_image *mc_ledger_image(struct mc_ledger *ledger, uint64_t id)
{
	struct mc_ledger_image *image = ledger->recent_image;

	if (!image || image->id != id)
		image = g_hash_table_lookup(ledger->by_id, &id);
	if (!image) {
		image = g_new0(struct mc_ledger_image, 1);
		image->id = id;
		image->source = ledger->now.source;
		g_hash_table_add(ledger->by_id, image);
		g_ptr_array_add(ledger->images, image);
	}
	ledger->recent_image = image;
	return image;
}

void mc_image_unsettle(struct mc_ledger *ledger, struct mc_ledger_image *image)
{
	mc_span_cover(&ledger->sources[ledger->now.source].span, ledger->now.ns);
	if (G_LIKELY(image->listed))
		return;
	image->listed = true;
	g_ptr_array_add(ledger->unsettled, image);
}

struct mc_process *mc_image_process(struct mc_ledger *ledger, struct mc_ledger_image *image)
{
	if (!image->process) {
		image->process = mc_profile_add_process(ledger->profile);
		image->process->image = image->id;
	}
	return image->process;
}

struct mc_recording *mc_recording_of(struct mc_ledger *ledger, uint64_t id)
{
	struct mc_recording *recording = g_hash_table_lookup(ledger->recordings, &id);

	if (!recording) {
		recording = g_new0(struct mc_recording, 1);
		recording->id = id;
		g_hash_table_add(ledger->recordings, recording);
	}
	return recording;
}

void mc_ledger_recording(struct mc_ledger *ledger, const struct memcaller_recording *event)
{
	struct mc_recording *recording = mc_recording_of(ledger, event->id);

	mc_span_cover(&ledger->sources[MC_SOURCE_OWN].span, ledger->now.ns);
	recording->seen = true;
	recording->flags |= event->flags;
	recording->processes_sent = MAX(recording->processes_sent, event->processes);
	if (!ledger->profile->command)
		ledger->profile->command = mc_profile_string(ledger->profile, event->command);
}

/* A time that isn't in this clock's past is unknown. */
static int64_t since_epoch(const struct mc_moment *now, uint64_t clock_ns)
{
	if (!clock_ns || clock_ns > now->clock_ns || now->clock_ns - clock_ns > (uint64_t)now->ns)
		return now->ns;
	return now->ns - (now->clock_ns - clock_ns);
}

void mc_ledger_process(struct mc_ledger *ledger, const struct memcaller_process *event)
{
	struct mc_ledger_image *image = mc_ledger_image(ledger, event->image);
	struct mc_profile *profile = ledger->profile;
	struct mc_process *process;

	if (!image->process && event->recording && !event->pid) {
		image->spare = true;
		image->process = g_new0(struct mc_process, 1);
	}
	process = mc_image_process(ledger, image);

	mc_image_unsettle(ledger, image);
	if (!image->described) {
		image->described = true;
		image->start_ns = since_epoch(&ledger->now, event->start_ns);
		image->recording = event->recording;
		if (event->recording && !image->spare)
			mc_recording_of(ledger, event->recording)->processes_seen++;
	}
	image->rows_sent = MAX(image->rows_sent, event->rows);
	process->pid = event->pid;
	process->parent_pid = event->parent_pid;
	process->start_ns = event->start_ns;
	process->host = mc_profile_string(profile, event->host) ?: process->host;
	process->machine = mc_profile_string(profile, event->machine) ?: process->machine;
	process->path = mc_profile_string(profile, event->path) ?: process->path;
	profile->kinds |= event->kinds & MC_ALL_KINDS;
	profile->sample_bytes = MAX(profile->sample_bytes, event->sample_bytes);
}

void mc_ledger_process_end(struct mc_ledger *ledger, const struct memcaller_process_end *event)
{
	struct mc_ledger_image *image = mc_ledger_image(ledger, event->image);

	mc_image_unsettle(ledger, image);
	mc_image_process(ledger, image)->ended |= !mc_after_window(ledger);
	/* A process says that it ends before each exec, which may fail. */
	if (!image->end_ns)
		g_queue_push_tail(&ledger->ended, image);
	image->end_ns = MAX(ledger->now.ns, 1);
	image->gone_ns = since_epoch(&ledger->now, event->end_ns);
	image->rows_sent = MAX(image->rows_sent, event->rows);
	image->calls_sent = MAX(image->calls_sent, event->calls);
	if (ledger->ended.length > ENDED_IMAGES_KEPT)
		mc_image_settle(ledger, g_queue_pop_head(&ledger->ended));
}

void mc_ledger_fact(struct mc_ledger *ledger, uint64_t id, enum mc_fact fact)
{
	struct mc_ledger_image *image = mc_ledger_image(ledger, id);

	image->began |= fact == MC_FACT_PROCESS_BEGIN;
	image->exited |= fact == MC_FACT_PROCESS_EXIT;
	image->filtered |= fact == MC_FACT_FILTERED;
}

void mc_ledger_notice(struct mc_ledger *ledger, const struct memcaller_notice *notice)
{
	/* The notices that lose no count that was made, but name calls that were never counted. */
	static const char *const unseen[] = { "unpatched", "own-malloc",       "own-memcpy",
					      "own-new",   "valgrind",	       "namespace",
					      "sandboxed", "tracer-forbidden", "late",
					      NULL };

	mc_ledger_warn(ledger, notice->lossy, "%s", notice->message);
	ledger->settled->unseen |= g_strv_contains(unseen, notice->id);
}

void mc_ledger_module(struct mc_ledger *ledger, const struct memcaller_module *event)
{
	struct mc_ledger_image *image = mc_ledger_image(ledger, event->image);
	char build_id[2 * UINT8_MAX + 1] = "";
	struct mc_module module = {
		.path = event->path,
		.build_id = build_id,
		.file_size = event->file_size,
		.file_mtime_ns = event->file_mtime_ns,
		.machine = image->process ? image->process->machine : NULL,
		.own = event->flags & MEMCALLER_MODULE_OWN,
		.program = event->flags & MEMCALLER_MODULE_PROGRAM,
	};
	struct mc_mapping mapping = { .start = event->start,
				      .end = event->end,
				      .bias = event->bias,
				      .generation = event->generation };

	for (unsigned int i = 0; i < 2u * event->build_id_size; i++)
		build_id[i] = "0123456789abcdef"[event->build_id[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
	mapping.module = mc_profile_module(ledger->profile, &module);
	mc_image_add_mapping(image, &mapping);
}

void mc_ledger_kernel_image(struct mc_ledger *ledger, struct mc_ledger_image *image)
{
	struct mc_mapping mapping = { .end = UINT64_MAX };

	mapping.module = mc_profile_kernel_frame(ledger->profile, NULL, 0)->module;
	mc_image_add_mapping(image, &mapping);
}

void mc_ledger_block(struct mc_ledger *ledger, const struct memcaller_block *block)
{
	struct mc_ledger_image *image = mc_ledger_image(ledger, block->image);

	mc_piles_record(&image->piles, block);
	if (ledger->keep_blocks)
		mc_blocks_record(image, &(struct mc_block_record){ *block, NULL });
}

struct mc_discards *mc_ledger_discards(struct mc_ledger *ledger, enum mc_source source)
{
	return &ledger->sources[source].discards;
}

void mc_ledger_warn(struct mc_ledger *ledger, bool lossy, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	mc_profile_warn(ledger->settled, "%s", text);
	ledger->settled->complete &= !lossy;
}

bool mc_ledger_has_events(const struct mc_ledger *ledger)
{
	return ledger->sources[MC_SOURCE_OWN].span.set ||
	       ledger->sources[MC_SOURCE_FOREIGN].span.set || !ledger->settled->complete;
}
