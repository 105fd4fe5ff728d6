/* SPDX-License-Identifier: MIT */
#include "record/collector/collector.h"

#include <dlfcn.h>
#include <string.h>

#include "common/error.h"
#include "record/collector/reader.h"

/* An operator's channel may be small and discard what doesn't fit, so give its consumer time. */
#define BURST_BYTES 65536
#define PAUSE_US 1000

static void emit_notice(const struct mc_collector *collector, const struct mc_warning *warning)
{
	collector->probes->notice(&(struct memcaller_notice){
		.id = warning->id, .message = warning->text, .lossy = warning->lossy });
}

void mc_collector_notice(struct mc_collector *collector, const char *id, bool lossy,
			 const char *format, ...)
{
	struct mc_warnings *warnings = &collector->warnings;
	va_list arguments;

	va_start(arguments, format);
	if (mc_vwarn(warnings, id, lossy, format, arguments) && collector->probes)
		emit_notice(collector, &warnings->items[warnings->count - 1]);
	va_end(arguments);
}

void mc_collector_emit_notices(const struct mc_collector *collector)
{
	for (unsigned int i = 0; i < collector->warnings.count; i++)
		emit_notice(collector, &collector->warnings.items[i]);
}

void mc_collector_emit_recording(const struct mc_collector *collector, bool ended)
{
	collector->probes->recording(&(struct memcaller_recording){
		.id = collector->reader->settings.recording,
		.start_ns = collector->start_ns,
		.processes = collector->images,
		.command = collector->options.command,
		.flags = (collector->options.private_session ? MEMCALLER_RECORDING_PRIVATE : 0) |
			 (ended ? MEMCALLER_RECORDING_ENDED : 0),
	});
}

bool mc_collector_start(struct mc_collector *collector, GError **error)
{
	g_autofree char *path =
		g_build_filename(collector->options.library_dir, MC_PROBES_LIBRARY, NULL);
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);

	collector->probes = library ? dlsym(library, MC_PROBES_SYMBOL) : NULL;
	if (!collector->probes)
		return mc_fail(error,
			       "can't load the probes: %s. Install memcaller again, and LTTng-UST "
			       "(on Debian: apt-get install liblttng-ust1)",
			       dlerror());
	uname(&collector->machine);
	mc_collector_emit_recording(collector, false);
	mc_collector_emit_notices(collector);
	return true;
}

static void describe(const struct mc_collector *collector, struct mc_image *image)
{
	const struct mc_settings *settings = &collector->reader->settings;

	if (!image->sent.described)
		collector->probes->process(&(struct memcaller_process){
			.image = image->id,
			.recording = settings->recording,
			.start_ns = image->identity.start_ns,
			.sample_bytes = settings->sample_bytes,
			.pid = image->identity.pid,
			.parent_pid = image->identity.parent_pid,
			.kinds = settings->kinds,
			.host = collector->machine.nodename,
			.machine = collector->machine.machine,
			.path = image->path,
			.rows = image->sent.rows,
		});
	image->sent.described = true;
	while (image->sent.modules < image->modules->len)
		collector->probes->module(image->modules->pdata[image->sent.modules++]);
}

static void pace(struct mc_collector *collector, size_t bytes)
{
	collector->unpaced_bytes += bytes;
	if (collector->unpaced_bytes < BURST_BYTES)
		return;
	collector->unpaced_bytes = 0;
	if (mc_load(collector->probes->totals_enabled))
		g_usleep(PAUSE_US);
}

#define METRIC_FROM_VALUES(id, name, ...) \
	.name = mc_value(values, MC_CHANGES_METRICS + MC_METRIC_##id),

static void emit_totals(struct mc_collector *collector, struct mc_image *image,
			const struct mc_row_values *values, bool first_time)
{
	const struct mc_row_definition *row =
		mc_rows_definition(&image->rows, mc_value(values, MC_CHANGES_ROW));
	const char **strings = (const char **)image->rows.strings->pdata;
	uintptr_t frames[MEMCALLER_MAX_DEPTH], owner_frames[MEMCALLER_MAX_DEPTH];
	uint64_t sizes[MEMCALLER_SIZE_BUCKETS] = { 0 };
	struct memcaller_totals totals = {
		.image = image->id,
		.row = mc_value(values, MC_CHANGES_ROW),
		.kind = memcaller_kind_name(row->kind),
		.op = strings[row->op],
		.scope = strings[row->scope],
		.thread = strings[mc_value(values, MC_CHANGES_THREAD)],
		.tid = mc_value(values, MC_CHANGES_TID),
		.flags = mc_value(values, MC_CHANGES_FLAGS) |
			 (first_time ? MEMCALLER_TOTALS_FIRST : 0),
		.sizes = sizes,
		.stack = mc_stacks_get(&image->rows.stacks, row->stack, frames),
		.owner = mc_stacks_get(&image->rows.stacks, row->owner, owner_frames),
		.kernel_stack = strings[row->kernel_stack],
		.since_ns = MAX(image->sent.round_ns, image->identity.start_ns),
		MEMCALLER_METRICS(METRIC_FROM_VALUES)
	};

	for_each_bit(bucket, values->nonzero >> MC_VALUE_SIZES) {
		if (!totals.bucket_count)
			totals.first_bucket = bucket;
		sizes[bucket - totals.first_bucket] = values->at[MC_VALUE_SIZES + bucket];
		totals.bucket_count = bucket - totals.first_bucket + 1;
	}
	collector->probes->totals(&totals);
	image->sent.rows += first_time;
	if (collector->unsent && totals.row <= collector->unsent->len)
		collector->unsent->data[totals.row - 1] = false;
	pace(collector, sizeof(totals) + totals.stack.depth * sizeof(uintptr_t));
}

void mc_collector_update_row(struct mc_collector *collector, struct mc_image *image,
			     const struct mc_row_values *values)
{
	struct mc_row_values before;
	bool known = mc_rows_get(&image->rows, values->at[MC_CHANGES_ROW], &before);
	bool changed = before.nonzero != values->nonzero;

	for_each_bit(i, changed ? 0 : before.nonzero)
		changed |= before.at[i] != values->at[i];
	if (!changed)
		return;
	if (!image->ended || !collector->options.private_session)
		mc_rows_set(&image->rows, values);
	describe(collector, image);
	if (collector->options.private_session)
		mc_batches_add(&collector->batches, &before, values);
	else
		emit_totals(collector, image, values, !known);
}

static void update_row(void *collector, struct mc_image *image, const struct mc_row_values *values)
{
	mc_collector_update_row(collector, image, values);
}

void mc_collector_begin_round(struct mc_collector *collector, struct mc_image *image, bool repeat)
{
	bool private = collector->options.private_session;

	/* Someone else's session may have started or rotated: send the names with each round. */
	if (!private) {
		image->sent.described = false;
		image->sent.modules = 0;
	}
	if (image->process && (repeat || image->ended || private || collector->options.per_call))
		describe(collector, image);
	if (repeat && image->rows.rows->len) {
		collector->unsent =
			g_byte_array_set_size(g_byte_array_new(), image->rows.rows->len);
		memset(collector->unsent->data, true, collector->unsent->len);
	}
	mc_batches_begin(&collector->batches, collector->probes, image);
	if (image == collector->spare_image)
		mc_totals_read_overflow(collector->reader, image, update_row, collector);
	mc_totals_read(collector->reader, image, update_row, collector);
}

static void repeat_rows(struct mc_collector *collector, struct mc_image *image)
{
	struct mc_row_values values;

	for (uint32_t id = 1; id <= collector->unsent->len; id++) {
		if (collector->unsent->data[id - 1] && mc_rows_get(&image->rows, id, &values)) {
			describe(collector, image);
			emit_totals(collector, image, &values, false);
		}
	}
	g_clear_pointer(&collector->unsent, g_byte_array_unref);
}

static void close_image(const struct mc_collector *collector, struct mc_image *image)
{
	const struct mc_process_record *record =
		mc_shm_reader_record(collector->reader, image->process);
	bool private = collector->options.private_session;

	if (image->process && mc_load(&record->exited) == 1) {
		mc_image_ended_by(image, record->exit_ns);
		collector->probes->process_exit(&image->id);
	}
	if (image->sent.described || image->sent.rows)
		collector->probes->process_end(&(struct memcaller_process_end){
			.image = image->id,
			.rows = image->sent.rows,
			.calls = private ? mc_totals_events(collector->reader, image) : 0,
			.end_ns = image->end_ns,
		});
}

void mc_collector_end_round(struct mc_collector *collector, struct mc_image *image)
{
	if (collector->unsent)
		repeat_rows(collector, image);
	if (collector->options.private_session && image->sent.described) {
		describe(collector, image);
		mc_batches_flush(&collector->batches);
	}
	image->sent.round_ns = g_get_monotonic_time() * UINT64_C(1000);
	if (image->ended)
		close_image(collector, image);
}
