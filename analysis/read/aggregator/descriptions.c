// SPDX-License-Identifier: MIT
/* The events that describe recordings, processes and modules. */
#include <string.h>

#include "base/log.h"
#include "read/aggregator/image.h"

static struct mc_recording *recording_of(struct mc_aggregator *aggregator, uint64_t id)
{
	return mc_id_table_get(&aggregator->recordings, id, sizeof(struct mc_recording));
}

void mc_aggregator_recording(struct mc_aggregator *aggregator,
			     const struct memcaller_recording *event)
{
	struct mc_recording *recording = recording_of(aggregator, event->id);

	mc_span_cover(&aggregator->spans[MC_SOURCE_OWN], aggregator->now.ns);
	recording->flags |= event->flags;
	recording->processes_sent = MAX(recording->processes_sent, event->processes);
	if (!aggregator->profile->command)
		aggregator->profile->command =
			mc_profile_string(aggregator->profile, event->command);
}

void mc_aggregator_process(struct mc_aggregator *aggregator, const struct memcaller_process *event)
{
	struct mc_raw_image *image = mc_aggregator_image(aggregator, event->image);
	struct mc_profile *profile = aggregator->profile;
	struct mc_process *process;

	if (!image->process && event->recording && !event->pid) {
		image->unattributed = true;
		image->process = g_new0(struct mc_process, 1);
	}
	process = mc_raw_image_process(image);

	mc_raw_image_touch(image);
	if (!image->described) {
		image->described = true;
		image->start_ns = mc_since_epoch(&aggregator->now, event->start_ns);
		image->recording =
			event->recording ? recording_of(aggregator, event->recording) : NULL;
		if (image->recording && !image->unattributed)
			image->recording->processes_seen++;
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
	struct mc_raw_image *image = mc_aggregator_image(aggregator, event->image);
	/* A process says that it ends before each exec, which may fail. */
	bool repeated = image->end_ns;

	mc_raw_image_touch(image);
	mc_raw_image_process(image)->ended |= !mc_after_window(aggregator, aggregator->now.ns);
	image->end_ns = MAX(aggregator->now.ns, 1);
	image->gone_ns = mc_since_epoch(&aggregator->now, event->end_ns);
	image->rows_sent = MAX(image->rows_sent, event->rows);
	image->calls_sent = MAX(image->calls_sent, event->calls);
	if (!repeated)
		mc_raw_image_retire(image);
}

void mc_aggregator_fact(struct mc_aggregator *aggregator, uint64_t id, enum mc_fact fact)
{
	struct mc_raw_image *image = mc_aggregator_image(aggregator, id);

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

	mc_warn(&aggregator->losses->warnings, notice->id, notice->lossy, "%s", notice->message);
	aggregator->unseen |= g_strv_contains(unseen, notice->id);
}

void mc_aggregator_module(struct mc_aggregator *aggregator, const struct memcaller_module *event,
			  struct mc_list id)
{
	struct mc_raw_image *image = mc_aggregator_image(aggregator, event->image);
	char build_id[2 * UINT8_MAX + 1] = "";
	struct mc_module module = {
		.path = event->path,
		.build_id = build_id,
		.file_size = event->file_size,
		.file_mtime_ns = event->file_mtime_ns,
		.machine = image->process ? image->process->machine : NULL,
		.own = event->flags & MEMCALLER_MODULE_OWN,
		.kernel =
			!strcmp(event->path, MC_KERNEL_PATH) && image->source == MC_SOURCE_FOREIGN,
		.program = event->flags & MEMCALLER_MODULE_PROGRAM,
	};
	struct mc_traced_module loaded = { .start = event->start,
					   .end = event->end,
					   .bias = event->bias,
					   .generation = event->generation };

	for (unsigned int i = 0; i < 2 * id.length; i++)
		build_id[i] = "0123456789abcdef"[id.numbers[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
	loaded.module = mc_profile_module(aggregator->profile, &module);
	mc_raw_image_add_module(image, &loaded);
	mc_log("pid %d has %s, build id %s, from %#llx to %#llx since generation %u",
	       image->process ? image->process->pid : 0, event->path, *build_id ? build_id : "none",
	       (unsigned long long)event->start, (unsigned long long)event->end, event->generation);
}

void mc_aggregator_block(struct mc_aggregator *aggregator, const struct memcaller_block *block)
{
	struct mc_raw_image *image = mc_aggregator_image(aggregator, block->image);

	mc_held_record(&image->held, block);
	mc_raw_image_add_block(image, &(struct mc_block_record){ *block, MC_TOTALS });
}
