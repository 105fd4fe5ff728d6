/* SPDX-License-Identifier: MIT */
/* The collector as an LTTng-UST application. */
#include <dlfcn.h>
#include <string.h>

#include "record/collector/private.h"
#include "record/collector/totals.h"

/* An operator's channel may be small and discard what doesn't fit, so give its consumer time. */
#define BURST_BYTES 65536
#define PAUSE_US 1000

static void free_notice(void *data)
{
	struct memcaller_notice *notice = data;

	g_free((void *)notice->id);
	g_free((void *)notice->message);
	g_free(notice);
}

void mc_collector_notice(struct mc_collector *collector, const char *id, bool lossy,
			 const char *format, ...)
{
	struct memcaller_notice *notice = g_new0(struct memcaller_notice, 1);
	va_list arguments;

	va_start(arguments, format);
	notice->message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	notice->id = g_strdup(id);
	notice->lossy = lossy;

	for (guint i = 0; i < collector->notices->len; i++) {
		const struct memcaller_notice *given = collector->notices->pdata[i];

		if (!strcmp(given->message, notice->message)) {
			free_notice(notice);
			return;
		}
	}
	g_ptr_array_set_free_func(collector->notices, free_notice);
	g_ptr_array_add(collector->notices, notice);
	if (collector->probes)
		collector->probes->notice(notice);
}

const GPtrArray *mc_collector_notices(const struct mc_collector *collector)
{
	return collector->notices;
}

void mc_emit_notices(const struct mc_collector *collector)
{
	for (guint i = 0; i < collector->notices->len; i++)
		collector->probes->notice(collector->notices->pdata[i]);
}

void mc_emit_recording(const struct mc_collector *collector, bool ended)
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

bool mc_collector_start_emitting(struct mc_collector *collector, GError **error)
{
	g_autofree char *path =
		g_build_filename(collector->options.library_dir, MC_PROBES_LIBRARY, NULL);
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);

	collector->probes = library ? dlsym(library, MC_PROBES_SYMBOL) : NULL;
	if (!collector->probes) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
			    "can't load the probes: %s. Install memcaller again, and LTTng-UST "
			    "(on Debian: apt-get install liblttng-ust1)",
			    dlerror());
		return false;
	}
	uname(&collector->machine);
	mc_emit_recording(collector, false);
	mc_emit_notices(collector);
	return true;
}

static void describe(struct mc_recorded_image *image)
{
	const struct mc_collector *collector = image->collector;
	const struct mc_settings *settings = &image->reader->settings;
	GPtrArray *modules = image->image.modules;

	if (!image->described)
		collector->probes->process(&(struct memcaller_process){
			.image = image->image.id,
			.recording = settings->recording,
			.start_ns = image->image.start_ns,
			.sample_bytes = settings->sample_bytes,
			.pid = image->identity.pid,
			.parent_pid = image->identity.parent_pid,
			.kinds = settings->kinds,
			.host = collector->machine.nodename,
			.machine = collector->machine.machine,
			.path = image->path,
			.rows = image->emitted_rows,
		});
	image->described = true;
	while (image->described_modules < modules->len)
		collector->probes->module(modules->pdata[image->described_modules++]);
}

static void pace(struct mc_collector *collector, size_t bytes)
{
	collector->unpaced_bytes += bytes;
	if (collector->options.private_session || collector->unpaced_bytes < BURST_BYTES)
		return;
	collector->unpaced_bytes = 0;
	if (mc_load(collector->probes->totals_enabled))
		g_usleep(PAUSE_US);
}

void mc_image_emit_totals(struct mc_image *public, const struct memcaller_totals *totals,
			  bool first_time)
{
	struct mc_recorded_image *image = (struct mc_recorded_image *)public;
	struct mc_collector *collector = image->collector;
	struct memcaller_totals event = *totals;

	if (!collector->probes)
		return;
	describe(image);
	event.flags |= first_time ? MEMCALLER_TOTALS_FIRST : 0;
	collector->probes->totals(&event);
	image->emitted_rows += first_time;
	pace(collector, sizeof(*totals) + totals->stack.depth * sizeof(uintptr_t));
}

void mc_image_emit_block(struct mc_image *public, const struct memcaller_block *block)
{
	const struct mc_collector *collector = ((struct mc_recorded_image *)public)->collector;

	if (collector->probes)
		collector->probes->block(block);
}

static bool has_exited(const struct mc_recorded_image *image)
{
	const struct mc_process_record *record =
		mc_shm_reader_record(image->reader, image->process);

	return image->process && mc_load(&record->exited) == 1;
}

void mc_emit_image(struct mc_recorded_image *image, bool everything)
{
	struct mc_collector *collector = image->collector;
	const struct mc_observer *observer = collector->observer;
	bool private = collector->options.private_session;

	/* Someone else's session may have started or rotated: send the names with each round. */
	if (!private) {
		image->described = false;
		image->described_modules = 0;
	}
	if (image->process &&
	    (everything || image->ended || private || collector->options.per_call))
		describe(image);
	if (image == collector->spare_image)
		mc_totals_emit_overflow(image);
	mc_totals_emit(image, everything);
	if (observer && image->begun)
		observer->emit(observer->context, &image->image, everything, image->ended);

	if (image->ended && has_exited(image)) {
		const struct mc_process_record *record =
			mc_shm_reader_record(image->reader, image->process);

		mc_image_ended_by(&image->image, record->exit_ns);
		collector->probes->process_exit(&image->image.id);
	}
	if (image->ended && (image->described || image->emitted_rows))
		collector->probes->process_end(&(struct memcaller_process_end){
			.image = image->image.id,
			.rows = image->emitted_rows,
			.calls = private ? mc_totals_events(image) : 0,
			.end_ns = image->image.end_ns,
		});
}
