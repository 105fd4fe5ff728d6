// SPDX-License-Identifier: MIT
/* The aggregator itself, and the events that describe recordings, processes and modules. */
#include "read/aggregator/image.h"

/* An ended process waits behind this many others, in case an event of its own is late. */
#define ENDED_IMAGES_KEPT 64

struct mc_aggregator *mc_aggregator_new(struct mc_profile *profile,
					const struct mc_options *options)
{
	struct mc_aggregator *aggregator = g_new0(struct mc_aggregator, 1);

	aggregator->profile = profile;
	aggregator->settled = mc_profile_new(profile->split);
	aggregator->by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	aggregator->images = g_ptr_array_new_with_free_func(mc_image_free);
	aggregator->unsettled = g_ptr_array_new();
	aggregator->recordings = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	aggregator->window = options->window;
	aggregator->keep_blocks = options->perf_data;
	return aggregator;
}

void mc_aggregator_free(struct mc_aggregator *aggregator)
{
	g_hash_table_unref(aggregator->by_id);
	g_ptr_array_unref(aggregator->images);
	g_ptr_array_unref(aggregator->unsettled);
	g_queue_clear(&aggregator->ended);
	g_hash_table_unref(aggregator->recordings);
	mc_profile_free(aggregator->settled);
	g_free(aggregator);
}

void mc_aggregator_advance(struct mc_aggregator *aggregator, const struct mc_moment *now)
{
	const struct mc_window *window = &aggregator->window;

	aggregator->now = *now;
	if (G_LIKELY(aggregator->window_ns.set))
		return;
	mc_span_cover(&aggregator->window_ns, window->from_ns ? now->ns + window->from_ns : 0);
	mc_span_cover(&aggregator->window_ns,
		      mc_saturating_add(now->ns, MIN(window->to_ns, MC_LATEST_NS)));
}

void mc_aggregator_stream_began(struct mc_aggregator *aggregator, int64_t ns)
{
	mc_span_cover(&aggregator->stream_beginnings, ns);
}

struct mc_bucket *mc_aggregator_bucket(struct mc_aggregator *aggregator)
{
	return mc_timeline_at(
		&aggregator->sources[aggregator->now.source].timeline,
		MIN(MAX(aggregator->now.ns, aggregator->window_ns.first_ns), MC_LATEST_NS));
}

struct mc_aggregator_image *mc_aggregator_image(struct mc_aggregator *aggregator, uint64_t id)
{
	struct mc_aggregator_image *image = aggregator->recent_image;

	if (!image || image->id != id)
		image = g_hash_table_lookup(aggregator->by_id, &id);
	if (!image) {
		image = g_new0(struct mc_aggregator_image, 1);
		image->id = id;
		image->source = aggregator->now.source;
		g_hash_table_add(aggregator->by_id, image);
		g_ptr_array_add(aggregator->images, image);
	}
	aggregator->recent_image = image;
	return image;
}

void mc_image_unsettle(struct mc_aggregator *aggregator, struct mc_aggregator_image *image)
{
	mc_span_cover(&aggregator->sources[aggregator->now.source].span, aggregator->now.ns);
	if (G_LIKELY(image->listed))
		return;
	image->listed = true;
	g_ptr_array_add(aggregator->unsettled, image);
}

struct mc_process *mc_image_process(struct mc_aggregator *aggregator,
				    struct mc_aggregator_image *image)
{
	if (!image->process) {
		image->process = mc_profile_add_process(aggregator->profile);
		image->process->image = image->id;
	}
	return image->process;
}

struct mc_recording *mc_recording_of(struct mc_aggregator *aggregator, uint64_t id)
{
	struct mc_recording *recording = g_hash_table_lookup(aggregator->recordings, &id);

	if (!recording) {
		recording = g_new0(struct mc_recording, 1);
		recording->id = id;
		g_hash_table_add(aggregator->recordings, recording);
	}
	return recording;
}

void mc_aggregator_recording(struct mc_aggregator *aggregator,
			     const struct memcaller_recording *event)
{
	struct mc_recording *recording = mc_recording_of(aggregator, event->id);

	mc_span_cover(&aggregator->sources[MC_SOURCE_OWN].span, aggregator->now.ns);
	recording->seen = true;
	recording->flags |= event->flags;
	recording->processes_sent = MAX(recording->processes_sent, event->processes);
	if (!aggregator->profile->command)
		aggregator->profile->command =
			mc_profile_string(aggregator->profile, event->command);
}

int64_t mc_since_epoch(const struct mc_moment *now, uint64_t clock_ns)
{
	if (!clock_ns || clock_ns > now->clock_ns || now->clock_ns - clock_ns > (uint64_t)now->ns)
		return now->ns;
	return now->ns - (now->clock_ns - clock_ns);
}

void mc_aggregator_process(struct mc_aggregator *aggregator, const struct memcaller_process *event)
{
	struct mc_aggregator_image *image = mc_aggregator_image(aggregator, event->image);
	struct mc_profile *profile = aggregator->profile;
	struct mc_process *process;

	if (!image->process && event->recording && !event->pid) {
		image->spare = true;
		image->process = g_new0(struct mc_process, 1);
	}
	process = mc_image_process(aggregator, image);

	mc_image_unsettle(aggregator, image);
	if (!image->described) {
		image->described = true;
		image->start_ns = mc_since_epoch(&aggregator->now, event->start_ns);
		image->recording = event->recording;
		if (event->recording && !image->spare)
			mc_recording_of(aggregator, event->recording)->processes_seen++;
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

void mc_aggregator_process_end(struct mc_aggregator *aggregator,
			       const struct memcaller_process_end *event)
{
	struct mc_aggregator_image *image = mc_aggregator_image(aggregator, event->image);

	mc_image_unsettle(aggregator, image);
	mc_image_process(aggregator, image)->ended |= !mc_after_window(aggregator);
	/* A process says that it ends before each exec, which may fail. */
	if (!image->end_ns)
		g_queue_push_tail(&aggregator->ended, image);
	image->end_ns = MAX(aggregator->now.ns, 1);
	image->gone_ns = mc_since_epoch(&aggregator->now, event->end_ns);
	image->rows_sent = MAX(image->rows_sent, event->rows);
	image->calls_sent = MAX(image->calls_sent, event->calls);
	if (aggregator->ended.length > ENDED_IMAGES_KEPT)
		mc_image_settle(aggregator, g_queue_pop_head(&aggregator->ended));
}

void mc_aggregator_fact(struct mc_aggregator *aggregator, uint64_t id, enum mc_fact fact)
{
	struct mc_aggregator_image *image = mc_aggregator_image(aggregator, id);

	image->began |= fact == MC_FACT_PROCESS_BEGIN;
	image->exited |= fact == MC_FACT_PROCESS_EXIT;
	image->filtered |= fact == MC_FACT_FILTERED;
}

void mc_aggregator_notice(struct mc_aggregator *aggregator, const struct memcaller_notice *notice)
{
	/* The notices that lose no count that was made, but name calls that were never counted. */
	static const char *const unseen[] = { "unpatched", "own-malloc",       "own-memcpy",
					      "own-new",   "valgrind",	       "namespace",
					      "sandboxed", "tracer-forbidden", "late",
					      NULL };

	mc_aggregator_warn(aggregator, notice->id, notice->lossy, "%s", notice->message);
	aggregator->settled->unseen |= g_strv_contains(unseen, notice->id);
}

void mc_aggregator_module(struct mc_aggregator *aggregator, const struct memcaller_module *event)
{
	struct mc_aggregator_image *image = mc_aggregator_image(aggregator, event->image);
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
	mapping.module = mc_profile_module(aggregator->profile, &module);
	mc_image_add_mapping(image, &mapping);
}

void mc_aggregator_kernel_image(struct mc_aggregator *aggregator, struct mc_aggregator_image *image)
{
	struct mc_mapping mapping = { .end = UINT64_MAX };

	mapping.module = mc_profile_kernel_frame(aggregator->profile, NULL, 0)->module;
	mc_image_add_mapping(image, &mapping);
}

void mc_aggregator_block(struct mc_aggregator *aggregator, const struct memcaller_block *block)
{
	struct mc_aggregator_image *image = mc_aggregator_image(aggregator, block->image);

	mc_piles_record(&image->piles, block);
	if (aggregator->keep_blocks)
		mc_blocks_record(image, &(struct mc_block_record){ *block, NULL });
}

struct mc_discards *mc_aggregator_discards(struct mc_aggregator *aggregator, enum mc_source source)
{
	return &aggregator->sources[source].discards;
}

void mc_aggregator_warn(struct mc_aggregator *aggregator, const char *id, bool lossy,
			const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	mc_profile_warn(aggregator->settled, id, lossy, "%s", text);
}

bool mc_aggregator_has_events(const struct mc_aggregator *aggregator)
{
	return aggregator->sources[MC_SOURCE_OWN].span.set ||
	       aggregator->sources[MC_SOURCE_FOREIGN].span.set || !aggregator->settled->complete;
}
