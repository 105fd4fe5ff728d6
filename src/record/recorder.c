/* SPDX-License-Identifier: MIT */
/* Follows images from their start to their end, and decides when their totals go out. */
#include "record/recorder.h"

#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "common/proc.h"
#include "record/collector/collector.h"
#include "record/samplers/samplers.h"

#define NS_PER_MS UINT64_C(1000000)
#define STEP_MS 50
#define BUSY_STEP_MS 2
/*
 * Totals go out at 1/8, 1/4, 1/2 and 1 s, which gives a short run a timeline, and then each second.
 * In our own session, where nobody watches, the interval widens with the run and the rows.
 */
#define FIRST_EMIT_NS (125 * NS_PER_MS)
#define EMIT_NS (1000 * NS_PER_MS)
#define WIDEST_EMIT_NS (60 * EMIT_NS)
#define ROUNDS_PER_RUN 60
#define ROWS_PER_SECOND 50000
#define REPEAT_NS (5000 * NS_PER_MS)
/* Lets the stragglers of a command finish exiting. */
#define GRACE_MS 200
#define GRACE_STEP_MS 5

struct mc_recorder {
	struct mc_collector collector;
	struct mc_segment segment;
	struct mc_execs *execs;
	struct mc_samplers *samplers; /* NULL if there is nothing to sample */
	GHashTable *running;	      /* the latest image of each process */
	uint64_t pid_namespace;
	uint64_t next_emit_ns, next_repeat_ns;
	int64_t next_search_us;
	pid_t child;
	struct rusage usage;
	bool reaped;
	bool was_enabled;
};

/* So that a process can tell what may keep the next program from reporting in. */
static void describe_ourselves(struct mc_shm *shm, const struct mc_segment *segment)
{
	struct stat root = { 0 };

	stat("/", &root);
	shm->owner_uid = geteuid();
	shm->segment = segment->id;
	shm->root_device = root.st_dev;
	shm->root_inode = root.st_ino;
}

struct mc_recorder *mc_recorder_create(const struct mc_collector_options *options, GError **error)
{
	struct mc_recorder *recorder = g_new0(struct mc_recorder, 1);
	struct mc_collector *collector = &recorder->collector;
	struct mc_settings settings = {
		.recording = ((uint64_t)g_random_int() << 32 | g_random_int()) | 1,
		.sample_bytes = options->sample_bytes,
		.time_offset_ns = mc_time_offset_ns(0),
		.kinds = options->kinds,
		.depth = CLAMP(options->depth, 1, MEMCALLER_MAX_DEPTH),
		.per_call = options->per_call,
		.patch_libc = options->patch_libc,
	};

	if (!mc_segment_create(&recorder->segment, options, error)) {
		g_free(recorder);
		return NULL;
	}
	collector->options = *options;
	collector->reader =
		mc_shm_reader_attach(recorder->segment.memory, recorder->segment.size, &settings);
	describe_ourselves(collector->reader->shm, &recorder->segment);
	collector->start_ns = mc_monotonic_ns();
	collector->spare_image = mc_shm_reader_image(collector->reader, settings.recording - 1);
	collector->spare_image->begun = true;
	collector->spare_image->identity.start_ns = collector->start_ns;

	recorder->pid_namespace = mc_pid_namespace_of(0);
	recorder->execs = mc_execs_new(collector, recorder->pid_namespace);
	recorder->running = mc_process_table_new(NULL);
	recorder->next_emit_ns = collector->start_ns + (options->interval_ns ?: FIRST_EMIT_NS);
	return recorder;
}

struct mc_collector *mc_recorder_collector(struct mc_recorder *recorder)
{
	return &recorder->collector;
}

char **mc_recorder_environ(const struct mc_recorder *recorder, char **envp)
{
	g_autofree char *id = g_strdup_printf("%d", recorder->segment.id);

	return g_environ_setenv(envp, MC_SHM_VARIABLE, id, TRUE);
}

bool mc_recorder_watch(struct mc_recorder *recorder, pid_t child, const char *path, GError **error)
{
	struct mc_exec_entry entry = { .time_ns = mc_monotonic_ns(),
				       .pid_namespace = recorder->pid_namespace,
				       .pid = child };

	recorder->samplers = mc_samplers_create(&recorder->collector, child, error);
	if (*error)
		return false;
	if (!g_strcmp0(g_getenv("MEMCALLER_DISABLE"), "1"))
		entry.flags = MC_EXEC_DISABLED;
	recorder->child = child;
	g_strlcpy(entry.path, path, sizeof(entry.path));
	mc_execs_started(recorder->execs, &entry);
	return true;
}

int mc_recorder_fd(const struct mc_recorder *recorder)
{
	return recorder->samplers ? mc_samplers_fd(recorder->samplers) : -1;
}

static void report_warnings(struct mc_recorder *recorder, uint32_t bits)
{
	if (bits >> MC_WARNING_COUNT)
		recorder->collector.reader->damaged = true;
	for (unsigned int i = 0; i < MC_WARNING_COUNT && !recorder->collector.reader->damaged;
	     i++) {
		struct memcaller_notice notice = mc_runtime_warning_notice(i);

		if (bits & 1U << i)
			mc_collector_notice(&recorder->collector, notice.id, notice.lossy, "%s",
					    notice.message);
	}
}

static int by_start(const void *a, const void *b)
{
	struct mc_image *const *one = a, *const *other = b;

	return MC_COMPARE((*one)->identity.start_ns, (*other)->identity.start_ns);
}

/* A pid has one image at a time, so the older of two has ended. */
static void succeed(struct mc_recorder *recorder, struct mc_image *image)
{
	struct mc_image *other = g_hash_table_lookup(recorder->running, &image->identity);

	if (other && other->identity.start_ns > image->identity.start_ns) {
		image->ending = true;
		mc_image_ended_by(image, other->identity.start_ns);
		return;
	}
	if (other) {
		other->ending = true;
		mc_image_ended_by(other, image->identity.start_ns);
	}
	g_hash_table_replace(recorder->running, &image->identity, image);
}

static void welcome_new_images(struct mc_recorder *recorder)
{
	GPtrArray *images = recorder->collector.reader->new_images;

	g_ptr_array_sort(images, by_start);
	mc_for_each(struct mc_image, image, images) {
		image->begun = true;
		image->same_pid_namespace =
			recorder->pid_namespace &&
			image->identity.pid_namespace == recorder->pid_namespace;
		recorder->collector.images++;
		if (image->identity.pid_namespace)
			succeed(recorder, image);
		mc_execs_reported_in(recorder->execs, &image->identity);
		if (recorder->samplers)
			mc_samplers_image_began(recorder->samplers, image);
	}
	g_ptr_array_set_size(images, 0);
}

/* Returns how many records there were. */
static uint64_t pass_on_history(struct mc_recorder *recorder, uint32_t head, bool final)
{
	struct mc_shm_reader *reader = recorder->collector.reader;
	struct mc_history_entry entry;
	uint64_t lost = 0, count = 0;

	while (mc_shm_reader_next_history(reader, head, final, &entry, &lost)) {
		struct mc_image *image = g_hash_table_lookup(reader->images, &entry.image);
		const struct mc_counted_row *row = mc_shm_reader_row(reader, image, entry.row);

		entry.row = row ? row->id : 0;
		if (image && image->begun && image->sampled)
			mc_samplers_history(recorder->samplers, image, &entry);
		count++;
	}
	if (lost)
		mc_samplers_history(
			recorder->samplers, NULL,
			&(struct mc_history_entry){ .type = MC_HISTORY_LOST, .size = lost });
	return count + lost;
}

static void read_execs(struct mc_recorder *recorder, bool final)
{
	uint32_t head = mc_load_acquire(&recorder->collector.reader->shm->exec_head);
	struct mc_exec_entry entry;
	uint64_t lost = 0;

	while (mc_shm_reader_next_exec(recorder->collector.reader, head, final, &entry, &lost))
		mc_execs_started(recorder->execs, &entry);
	if (lost && !recorder->collector.reader->damaged)
		mc_collector_notice(&recorder->collector, "execs-lost", true,
				    "Programs were started faster than memcaller could follow, so "
				    "some may have gone unrecorded unnoticed.");
	mc_execs_judge(recorder->execs, final);
}

/* An image counts as ended only if it had before the scan, which then misses nothing of it. */
static void find_ended(struct mc_recorder *recorder, bool final)
{
	struct mc_image *image;

	if (recorder->pid_namespace)
		mc_namespaced_find_ended(recorder->collector.reader->images,
					 &recorder->next_search_us);
	mc_for_each_value(image, recorder->collector.reader->images) {
		image->ended |= image->ending || (image->same_pid_namespace &&
						  mc_process_has_ended(image->identity.pid, final));
		if (image->ended)
			mc_image_ended_by(image, mc_monotonic_ns());
	}
	mc_execs_find_ended(recorder->execs);
}

/* Returns whether the history is filling quickly. */
static bool read_shm(struct mc_recorder *recorder, bool final)
{
	uint64_t history = 0;
	uint32_t head;

	find_ended(recorder, final);
	head = mc_load_acquire(&recorder->collector.reader->shm->history_head);
	mc_shm_reader_scan(recorder->collector.reader);
	welcome_new_images(recorder);
	if (recorder->samplers) {
		history = pass_on_history(recorder, head, final);
		mc_samplers_drain(recorder->samplers);
	}
	read_execs(recorder, final);
	return history > MC_HISTORY_ENTRIES / 64;
}

static void check_warnings(struct mc_recorder *recorder, struct mc_image *image)
{
	const struct mc_process_record *record =
		mc_shm_reader_record(recorder->collector.reader, image->process);
	uint32_t bits = mc_load(image->process ? &record->warnings
					       : &recorder->collector.reader->shm->warnings);

	if (bits & ~image->reported_warnings)
		report_warnings(recorder, bits);
	image->reported_warnings |= bits;
}

static void release(struct mc_recorder *recorder, struct mc_image *image)
{
	if (g_hash_table_lookup(recorder->running, &image->identity) == image)
		g_hash_table_remove(recorder->running, &image->identity);
	mc_shm_reader_release(recorder->collector.reader, image);
}

enum round {
	ENDED_IMAGES,
	CHANGED_ROWS,
	ALL_ROWS,
};

static void emit_image(struct mc_recorder *recorder, struct mc_image *image, bool repeat)
{
	mc_collector_begin_round(&recorder->collector, image, repeat);
	if (recorder->samplers && image->begun)
		mc_samplers_emit(recorder->samplers, image);
	mc_collector_end_round(&recorder->collector, image);
}

static void emit_images(struct mc_recorder *recorder, enum round round)
{
	g_autoptr(GList) images = g_hash_table_get_values(recorder->collector.reader->images);
	bool shared = !recorder->collector.options.private_session;

	for (GList *each = images; each; each = each->next) {
		struct mc_image *image = each->data;

		check_warnings(recorder, image);
		if (image->ended || round != ENDED_IMAGES)
			emit_image(recorder, image, round == ALL_ROWS || (image->ended && shared));
		if (image->ended)
			release(recorder, image);
	}
	if (recorder->collector.reader->damaged)
		mc_collector_notice(
			&recorder->collector, "arena-damaged", true,
			"The program wrote over memcaller's counters, so some are missing. "
			"That is a wild write in the program: look for it with a memory "
			"checker.");
}

/* The time from a round that is so far into the run to the next. */
static uint64_t interval_after(const struct mc_collector *collector, uint64_t elapsed_ns)
{
	const struct mc_collector_options *options = &collector->options;
	uint64_t wanted_ns = elapsed_ns / ROUNDS_PER_RUN;
	struct mc_image *image;

	if (options->interval_ns)
		return options->interval_ns;
	if (elapsed_ns < EMIT_NS)
		return elapsed_ns;
	mc_for_each_value(image, collector->reader->images)
		wanted_ns = MAX(wanted_ns, image->counted_rows->len * EMIT_NS / ROWS_PER_SECOND);
	return options->private_session ? CLAMP(wanted_ns, EMIT_NS, WIDEST_EMIT_NS) : EMIT_NS;
}

static enum round choose_round(struct mc_recorder *recorder, uint64_t now)
{
	struct mc_collector *collector = &recorder->collector;
	bool enabled = mc_load(collector->probes->totals_enabled),
	     was_enabled = recorder->was_enabled;

	recorder->was_enabled = enabled;
	if (!collector->options.private_session &&
	    (now >= recorder->next_repeat_ns || (enabled && !was_enabled))) {
		recorder->next_repeat_ns = now + MAX(REPEAT_NS, collector->options.interval_ns);
		return ALL_ROWS;
	}
	if (now < recorder->next_emit_ns)
		return ENDED_IMAGES;
	while (recorder->next_emit_ns <= now)
		recorder->next_emit_ns +=
			interval_after(collector, recorder->next_emit_ns - collector->start_ns);
	return CHANGED_ROWS;
}

int mc_recorder_step(struct mc_recorder *recorder)
{
	bool busy = read_shm(recorder, false);
	enum round round;
	uint64_t now;

	if (recorder->collector.probes) {
		round = choose_round(recorder, mc_monotonic_ns());
		if (round != ENDED_IMAGES && !recorder->collector.options.private_session)
			mc_collector_emit_recording(&recorder->collector, false);
		if (round == ALL_ROWS)
			mc_collector_emit_notices(&recorder->collector);
		emit_images(recorder, round);
	}
	if (busy)
		return BUSY_STEP_MS;
	now = mc_monotonic_ns();
	return now < recorder->next_emit_ns
		       ? MIN((recorder->next_emit_ns - now) / NS_PER_MS + 1, STEP_MS)
		       : STEP_MS;
}

static bool anything_runs(const struct mc_recorder *recorder)
{
	return mc_segment_in_use(&recorder->segment) || mc_execs_pending(recorder->execs);
}

void mc_recorder_reaped(struct mc_recorder *recorder, int status, const struct rusage *usage)
{
	mc_execs_reaped(recorder->execs, recorder->child, status);
	recorder->usage = *usage;
	recorder->reaped = true;
}

void mc_recorder_finish(struct mc_recorder *recorder)
{
	struct mc_collector *collector = &recorder->collector;
	struct mc_image *image;
	bool running = mc_segment_in_use(&recorder->segment);

	read_shm(recorder, false);
	running |= anything_runs(recorder);
	for (int waited = 0; running && waited < GRACE_MS; waited += GRACE_STEP_MS) {
		g_usleep(GRACE_STEP_MS * 1000);
		read_shm(recorder, false);
		running = anything_runs(recorder);
	}
	read_shm(recorder, true);
	if (recorder->samplers)
		mc_samplers_finish(recorder->samplers, recorder->reaped ? &recorder->usage : NULL);
	if (mc_segment_in_use(&recorder->segment))
		mc_collector_notice(
			collector, "outlived", true,
			"Some processes outlived the command, and are counted only up to "
			"its end. Use --wait-children to wait for them.");
	if (!collector->probes)
		return;

	mc_for_each_value(image, collector->reader->images)
		image->ended |= !running && image != collector->spare_image;
	emit_images(recorder, collector->options.private_session ? CHANGED_ROWS : ALL_ROWS);
	collector->spare_image->ended = true;
	emit_image(recorder, collector->spare_image, !collector->options.private_session);
	if (!collector->options.private_session)
		mc_collector_emit_notices(collector);
	mc_collector_emit_recording(collector, true);
}

void mc_recorder_destroy(struct mc_recorder *recorder)
{
	g_clear_pointer(&recorder->samplers, mc_samplers_destroy);
	mc_execs_free(recorder->execs);
	mc_shm_reader_detach(recorder->collector.reader);
	shmdt(recorder->segment.memory);
	g_hash_table_unref(recorder->running);
	mc_warnings_clear(&recorder->collector.warnings);
	g_free(recorder);
}
