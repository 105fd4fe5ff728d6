/* SPDX-License-Identifier: MIT */
/* Follows images from their start to their end, and decides when their totals go out. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/collector/execs.h"
#include "record/collector/namespaced.h"
#include "record/samplers/perf.h"
#include "record/collector/private.h"
#include "common/proc.h"

#define NS_PER_MS UINT64_C(1000000)
#define STEP_MS 50
#define BUSY_STEP_MS 2
/* Totals go out at 1/8, 1/4, 1/2 and 1 s, which gives a short run a timeline, then each second. */
#define FIRST_EMIT_NS (125 * NS_PER_MS)
#define EMIT_NS (1000 * NS_PER_MS)
#define REPEAT_NS (5000 * NS_PER_MS)
/* Lets the stragglers of a command finish exiting. */
#define GRACE_MS 200
#define GRACE_STEP_MS 5
/* An event must fit in a sub-buffer, which in an operator's session may be one page. */
#define MOST_COMMAND_BYTES 3072

static uint64_t now_ns(void)
{
	return g_get_monotonic_time() * UINT64_C(1000);
}

static guint hash_process(const void *image)
{
	return ((const struct mc_recorded_image *)image)->identity.pid;
}

static gboolean same_process(const void *a, const void *b)
{
	const struct mc_recorded_image *one = a, *other = b;

	return one->identity.pid == other->identity.pid &&
	       one->identity.pid_namespace == other->identity.pid_namespace;
}

static char *shorten(const char *command)
{
	const char *end = command + MOST_COMMAND_BYTES;

	if (strlen(command) <= MOST_COMMAND_BYTES)
		return g_strdup(command);
	end = g_utf8_find_prev_char(command, end) ?: end;
	return g_strdup_printf("%.*s ...", (int)(end - command), command);
}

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

struct mc_collector *mc_collector_create(const struct mc_collector_options *options, GError **error)
{
	struct mc_collector *collector = g_new0(struct mc_collector, 1);
	struct mc_settings settings = {
		.recording = ((uint64_t)g_random_int() << 32 | g_random_int()) | 1,
		.sample_bytes = options->sample_bytes,
		.time_offset_ns = mc_own_time_offset_ns(),
		.kinds = options->kinds,
		.depth = CLAMP(options->depth, 1, MEMCALLER_MAX_DEPTH),
		.per_call = options->per_call,
		.patch_libc = options->patch_libc,
	};

	if (!mc_segment_create(&collector->segment, options, error)) {
		g_free(collector);
		return NULL;
	}
	collector->options = *options;
	collector->options.library_dir = g_strdup(options->library_dir);
	collector->options.trace_dir = g_strdup(options->trace_dir);
	collector->options.command = shorten(options->command);
	collector->reader =
		mc_shm_reader_attach(collector->segment.memory, collector->segment.size, &settings);
	describe_ourselves(collector->reader->shm, &collector->segment);
	collector->pid_namespace = mc_pid_namespace_of(0);
	collector->execs = mc_execs_new(collector, collector->pid_namespace);
	collector->running = g_hash_table_new(hash_process, same_process);
	collector->notices = g_ptr_array_new();
	collector->start_ns = now_ns();
	collector->next_emit_ns = collector->start_ns + FIRST_EMIT_NS;

	collector->spare_image = mc_shm_reader_image(collector->reader, settings.recording - 1);
	collector->spare_image->collector = collector;
	collector->spare_image->begun = true;
	collector->spare_image->image.start_ns = collector->start_ns;
	return collector;
}

struct mc_image *mc_collector_spare_image(struct mc_collector *collector)
{
	return &collector->spare_image->image;
}

char **mc_collector_environ(const struct mc_collector *collector, char **envp)
{
	g_autofree char *id = g_strdup_printf("%d", collector->segment.id);

	return g_environ_setenv(envp, MC_SHM_VARIABLE, id, TRUE);
}

bool mc_collector_watch(struct mc_collector *collector, pid_t child, const char *path,
			GError **error)
{
	struct mc_exec_entry entry = { .time_ns = now_ns(),
				       .pid_namespace = collector->pid_namespace,
				       .pid = child };
	GError *refusal = NULL;

	collector->observer =
		mc_perf_observer_create(collector, &collector->options, child, &refusal);
	if (refusal) {
		g_propagate_error(error, refusal);
		return false;
	}
	if (!g_strcmp0(g_getenv("MEMCALLER_DISABLE"), "1"))
		entry.flags = MC_EXEC_DISABLED;
	collector->child = child;
	g_strlcpy(entry.path, path, sizeof(entry.path));
	mc_execs_started(collector->execs, &entry);
	return true;
}

int mc_collector_fd(const struct mc_collector *collector)
{
	return collector->observer ? collector->observer->fd : -1;
}

static void report_warnings(struct mc_collector *collector, uint32_t bits)
{
	if (bits >> MC_WARNING_COUNT)
		collector->reader->damaged = true;
	for (unsigned int i = 0; i < MC_WARNING_COUNT && !collector->reader->damaged; i++) {
		struct memcaller_notice notice = mc_runtime_warning_notice(i);

		if (bits & 1U << i)
			mc_collector_notice(collector, notice.id, notice.lossy, "%s",
					    notice.message);
	}
}

static int by_start(const void *a, const void *b)
{
	uint64_t one = (*(struct mc_image *const *)a)->start_ns;
	uint64_t other = (*(struct mc_image *const *)b)->start_ns;

	return (one > other) - (one < other);
}

/* A pid has one image at a time, so the older of two has ended. */
static void succeed(struct mc_collector *collector, struct mc_recorded_image *image)
{
	struct mc_recorded_image *other = g_hash_table_lookup(collector->running, image);

	if (other && other->image.start_ns > image->image.start_ns) {
		image->ending = true;
		mc_image_ended_by(&image->image, other->image.start_ns);
		return;
	}
	if (other) {
		other->ending = true;
		mc_image_ended_by(&other->image, image->image.start_ns);
	}
	g_hash_table_add(collector->running, image);
}

static void welcome_new_images(struct mc_collector *collector)
{
	GPtrArray *images = collector->reader->new_images;

	g_ptr_array_sort(images, by_start);
	for (guint i = 0; i < images->len; i++) {
		struct mc_recorded_image *image = images->pdata[i];

		image->collector = collector;
		image->begun = true;
		image->image.same_pid_namespace =
			collector->pid_namespace &&
			image->identity.pid_namespace == collector->pid_namespace;
		collector->images++;
		if (image->identity.pid_namespace)
			succeed(collector, image);
		mc_execs_reported_in(collector->execs, &image->identity);
		if (collector->observer)
			collector->observer->image_began(collector->observer->context,
							 &image->image);
	}
	g_ptr_array_set_size(images, 0);
}

/* Returns how many records there were. */
static uint64_t pass_on_history(struct mc_collector *collector, uint32_t head, bool final)
{
	const struct mc_observer *observer = collector->observer;
	struct mc_history_entry entry;
	uint64_t lost = 0, count = 0;

	while (mc_shm_reader_next_history(collector->reader, head, final, &entry, &lost)) {
		struct mc_recorded_image *image =
			g_hash_table_lookup(collector->reader->images, &entry.image);
		struct mc_history record = { entry.type,	 entry.tid,	    entry.time_ns,
					     entry.address,	 entry.size,	    entry.row,
					     entry.minor_faults, entry.major_faults };

		if (image && image->begun)
			observer->history(observer->context, &image->image, &record);
		count++;
	}
	if (lost)
		observer->history(observer->context, NULL,
				  &(struct mc_history){ .type = MC_HISTORY_LOST, .size = lost });
	return count + lost;
}

static void read_execs(struct mc_collector *collector, bool final)
{
	uint32_t head = mc_load_acquire(&collector->reader->shm->exec_head);
	struct mc_exec_entry entry;
	uint64_t lost = 0;

	while (mc_shm_reader_next_exec(collector->reader, head, final, &entry, &lost))
		mc_execs_started(collector->execs, &entry);
	if (lost && !collector->reader->damaged)
		mc_collector_notice(collector, "execs-lost", true,
				    "Programs were started faster than memcaller could follow, so "
				    "some may have gone unrecorded unnoticed.");
	mc_execs_judge(collector->execs, final);
}

/* An image counts as ended only if it had before the scan, which then misses nothing of it. */
static void find_ended(struct mc_collector *collector, bool final)
{
	GHashTableIter iterator;
	struct mc_recorded_image *image;

	mc_namespaced_find_ended(collector);
	g_hash_table_iter_init(&iterator, collector->reader->images);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&image)) {
		image->ended |= image->ending || (image->image.same_pid_namespace &&
						  mc_process_has_ended(image->image.pid, final));
		if (image->ended)
			mc_image_ended_by(&image->image, now_ns());
	}
	mc_execs_find_ended(collector->execs);
}

/* Returns whether the history is filling quickly. */
static bool read_shm(struct mc_collector *collector, bool final)
{
	const struct mc_observer *observer = collector->observer;
	uint64_t history = 0;
	uint32_t head;

	find_ended(collector, final);
	head = mc_load_acquire(&collector->reader->shm->history_head);
	mc_shm_reader_scan(collector->reader);
	welcome_new_images(collector);
	if (observer) {
		history = pass_on_history(collector, head, final);
		observer->drain(observer->context);
	}
	read_execs(collector, final);
	return history > MC_HISTORY_ENTRIES / 64;
}

static void check_warnings(struct mc_collector *collector, struct mc_recorded_image *image)
{
	const struct mc_process_record *record =
		mc_shm_reader_record(collector->reader, image->process);
	uint32_t bits =
		mc_load(image->process ? &record->warnings : &collector->reader->shm->warnings);

	if (bits & ~image->reported_warnings)
		report_warnings(collector, bits);
	image->reported_warnings |= bits;
}

static void release(struct mc_collector *collector, struct mc_recorded_image *image)
{
	if (collector->observer && image->begun)
		collector->observer->image_ended(collector->observer->context, &image->image);
	if (g_hash_table_lookup(collector->running, image) == image)
		g_hash_table_remove(collector->running, image);
	mc_shm_reader_release(collector->reader, image);
}

enum round {
	ENDED_IMAGES,
	CHANGED_ROWS,
	ALL_ROWS,
};

static void emit_images(struct mc_collector *collector, enum round round)
{
	g_autoptr(GList) images = g_hash_table_get_values(collector->reader->images);
	bool shared = !collector->options.private_session;

	for (GList *each = images; each; each = each->next) {
		struct mc_recorded_image *image = each->data;

		image->collector = collector;
		check_warnings(collector, image);
		if (image->ended || round != ENDED_IMAGES)
			mc_emit_image(image, round == ALL_ROWS || (image->ended && shared));
		if (image->ended)
			release(collector, image);
	}
	if (collector->reader->damaged)
		mc_collector_notice(
			collector, "arena-damaged", true,
			"The program wrote over memcaller's counters, so some are missing. "
			"That is a wild write in the program: look for it with a memory "
			"checker.");
}

static enum round choose_round(struct mc_collector *collector, uint64_t now)
{
	bool enabled = mc_load(collector->probes->totals_enabled),
	     was_enabled = collector->was_enabled;

	collector->was_enabled = enabled;
	if (!collector->options.private_session &&
	    (now >= collector->next_repeat_ns || (enabled && !was_enabled))) {
		collector->next_repeat_ns = now + REPEAT_NS;
		return ALL_ROWS;
	}
	if (now < collector->next_emit_ns)
		return ENDED_IMAGES;
	while (collector->next_emit_ns <= now)
		collector->next_emit_ns +=
			MIN(collector->next_emit_ns - collector->start_ns, EMIT_NS);
	return CHANGED_ROWS;
}

int mc_collector_step(struct mc_collector *collector)
{
	bool busy = read_shm(collector, false);
	enum round round;

	if (collector->probes) {
		round = choose_round(collector, now_ns());
		if (round != ENDED_IMAGES && !collector->options.private_session)
			mc_emit_recording(collector, false);
		if (round == ALL_ROWS)
			mc_emit_notices(collector);
		emit_images(collector, round);
	}
	return busy ? BUSY_STEP_MS : STEP_MS;
}

static bool anything_runs(const struct mc_collector *collector)
{
	return mc_segment_in_use(&collector->segment) || mc_execs_pending(collector->execs);
}

void mc_collector_reaped(struct mc_collector *collector, int status, const struct rusage *usage)
{
	mc_execs_reaped(collector->execs, collector->child, status);
	collector->usage = *usage;
	collector->reaped = true;
}

void mc_collector_finish(struct mc_collector *collector)
{
	GHashTableIter iterator;
	struct mc_recorded_image *image;
	bool running = mc_segment_in_use(&collector->segment);

	read_shm(collector, false);
	running |= anything_runs(collector);
	for (int waited = 0; running && waited < GRACE_MS; waited += GRACE_STEP_MS) {
		g_usleep(GRACE_STEP_MS * 1000);
		read_shm(collector, false);
		running = anything_runs(collector);
	}
	read_shm(collector, true);
	if (collector->observer)
		collector->observer->finish(collector->observer->context,
					    collector->reaped ? &collector->usage : NULL);
	if (mc_segment_in_use(&collector->segment))
		mc_collector_notice(
			collector, "outlived", true,
			"Some processes outlived the command, and are counted only up to "
			"its end. Use --wait-children to wait for them.");
	if (!collector->probes)
		return;

	g_hash_table_iter_init(&iterator, collector->reader->images);
	while (!running && g_hash_table_iter_next(&iterator, NULL, (void **)&image))
		image->ended = image != collector->spare_image;
	emit_images(collector, collector->options.private_session ? CHANGED_ROWS : ALL_ROWS);
	collector->spare_image->ended = true;
	mc_emit_image(collector->spare_image, !collector->options.private_session);
	if (!collector->options.private_session)
		mc_emit_notices(collector);
	mc_emit_recording(collector, true);
}

void mc_collector_destroy(struct mc_collector *collector)
{
	if (!collector)
		return;
	if (collector->observer)
		collector->observer->destroy(collector->observer->context);
	mc_execs_free(collector->execs);
	mc_shm_reader_detach(collector->reader);
	mc_segment_destroy(&collector->segment);
	g_hash_table_unref(collector->running);
	g_ptr_array_unref(collector->notices);
	g_free((void *)collector->options.library_dir);
	g_free((void *)collector->options.trace_dir);
	g_free((void *)collector->options.command);
	g_free(collector);
}
