// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/perf-data/perf-data.h"

/* On a count of samples that the user's own filter dropped. */
#define MISC_LOST_SAMPLES_BPF (1U << 15)

struct reader {
	struct mc_places places;
	unsigned int next_block; /* the first of the profile's that has not been played */
	uint64_t samples;
	uint64_t joined;
	uint64_t on_another_clock;
	uint64_t lost;
	uint64_t lost_in_all; /* perf's own total, where it gives one */
	uint64_t damaged;
};

static void set_thread(struct reader *reader, struct mc_tags *tags, struct mc_mapped_task *task,
		       int32_t tid)
{
	struct mc_profile *profile = reader->places.profile;
	const char *name =
		mc_perf_thread(&reader->places.mappings.tasks, task->task.pid, tid, 0)->name;
	struct mc_thread thread = { .tid = tid, .name = name };

	if (!task->process) {
		task->process = mc_profile_add_process(profile);
		task->process->pid = task->task.pid;
		task->process->path = mc_profile_string(profile, task->task.command);
		task->process->ended = true;
	}
	tags->process = thread.process = task->process;
	tags->thread = mc_profile_thread(profile, &thread);
}

/* Returns the owner. */
static struct mc_stack set_data(struct reader *reader, struct mc_tags *tags,
				struct mc_mapped_task *task, const struct mc_perf_sample *sample)
{
	struct mc_profile *profile = reader->places.profile;
	const struct mc_region *owned = mc_owners_find(&task->owners, sample->address).region;
	const char *object,
		*variable = mc_places_variable(&reader->places, task, sample->address, &object);
	char address[24];

	tags->data_object = object;
	tags->data_symbol = variable;
	if (owned && !variable) {
		reader->joined++;
		return ((const struct mc_block *)owned->value)->owner;
	}
	if (!variable && sample->address) {
		g_snprintf(address, sizeof(address), "%#" PRIx64, sample->address);
		tags->data_symbol = mc_profile_string(profile, address);
	}
	return (struct mc_stack){ 0 };
}

static void add_sample(struct reader *reader, const struct mc_perf_record *record)
{
	struct mc_profile *profile = reader->places.profile;
	bool in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	struct mc_tags tags = { .kind = MEMCALLER_KIND_ACCESS };
	uint64_t metrics[MC_METRIC_COUNT] = { [MC_METRIC_CALLS] = 1 };
	struct mc_stack stack, owner;
	struct mc_perf_sample sample;
	struct mc_mapped_task *task;

	if (!mc_perf_sample_parse(&sample, record)) {
		reader->damaged++;
		return;
	}
	task = mc_mappings_task(&reader->places.mappings, sample.pid);
	stack = mc_places_stack(&reader->places, task, &sample, in_kernel);
	if (!stack.node)
		return;
	metrics[MC_METRIC_WEIGHT] = sample.weight;
	mc_describe_access(profile, &tags, sample.data_source);
	owner = set_data(reader, &tags, task, &sample);
	reader->on_another_clock += !record->event->monotonic;
	if (profile->split)
		set_thread(reader, &tags, task, sample.tid);
	mc_metrics_add(
		mc_profile_row_for(profile, mc_profile_tags(profile, &tags), stack, owner)->metrics,
		metrics);
	reader->samples++;
}

static bool has_addresses(const struct mc_perf_event *event)
{
	return event->sample_type & PERF_SAMPLE_ADDR;
}

static int by_time(const void *left, const void *right)
{
	const struct mc_block *a = left, *b = right;

	return MC_COMPARE(a->time_ns, b->time_ns);
}

/* Each goes to the task that had its pid then, so an exec ends the blocks from before it. */
static void play_blocks(struct reader *reader, uint64_t until_ns)
{
	const GArray *blocks = reader->places.profile->blocks;

	for (; reader->next_block < blocks->len; reader->next_block++) {
		const struct mc_block *block =
			&g_array_index(blocks, struct mc_block, reader->next_block);
		struct mc_region range = { block->address,
					   mc_saturating_add(block->address, block->size),
					   block->time_ns, block };
		struct mc_owners *owners;

		if (block->time_ns > until_ns)
			break;
		owners = &mc_mappings_task(&reader->places.mappings, block->process->pid)->owners;
		if (block->released)
			mc_owners_release(owners, range.start, range.end);
		else
			mc_owners_play(owners,
				       block->is_mapping ? MC_HISTORY_MAPPED : MC_HISTORY_ALLOCATED,
				       &range);
	}
}

static void play(struct reader *reader, const struct mc_perf_record *record)
{
	if (record->event->monotonic)
		play_blocks(reader, record->time_ns);
	if (record->type == PERF_RECORD_SAMPLE && has_addresses(record->event))
		add_sample(reader, record);
	else if (record->type == PERF_RECORD_LOST)
		reader->lost += mc_perf_lost(record);
	else if (record->type == PERF_RECORD_LOST_SAMPLES &&
		 !(record->misc & MISC_LOST_SAMPLES_BPF))
		reader->lost_in_all += mc_cursor_number_at(record->body, 0, 8);
	else
		mc_mappings_play(&reader->places.mappings, record);
}

static void warn(const struct reader *reader, const char *path)
{
	struct mc_profile *profile = reader->places.profile;
	uint64_t lost = MAX(reader->lost, reader->lost_in_all);

	if (reader->places.file->cut || reader->damaged)
		mc_profile_warn(
			profile, "accesses-damaged", true,
			"%s is cut or damaged, so some accesses are missing. Record it again, "
			"and let perf finish.",
			path);
	if (lost)
		mc_profile_warn(profile, "accesses-lost", true,
				"perf lost %" PRIu64
				" samples. Give it larger buffers with -m, or a "
				"longer period with -c.",
				lost);
	if (reader->places.file->hardware_trace)
		mc_profile_warn(profile, "accesses-undecoded", true,
				"%s holds a hardware trace, such as Arm SPE's, that only perf can "
				"decode. Convert it with: perf inject --itrace=M -i FILE -o NEW",
				path);
	else if (!reader->samples)
		mc_profile_warn(profile, "accesses-empty", false,
				"%s has no samples. Record for longer.", path);
	if (!profile->blocks->len || reader->joined || !reader->samples)
		return;
	if (reader->on_another_clock)
		mc_profile_warn(profile, "accesses-other-clock", false,
				"No access has an owner, because %s is not on the trace's clock. "
				"Record it with -k mono (perf mem record -- -k mono).",
				path);
	else
		mc_profile_warn(profile, "accesses-no-owner", false,
				"No access in %s falls in a block of the trace. Record both in one "
				"run, with memcaller record --accesses.",
				path);
}

static bool add_file(struct reader *reader, const char *path, GError **error)
{
	const struct mc_perf_file *file = reader->places.file;
	struct mc_profile *profile = reader->places.profile;
	bool usable = file->hardware_trace;

	for (unsigned int i = 0; i < file->events->len; i++)
		usable |= has_addresses(file->events->pdata[i]);
	if (!usable)
		return mc_fail(error, "its samples have no data addresses; record with perf mem "
				      "record, or perf record -d");
	mc_mappings_init(&reader->places.mappings);
	reader->places.missing = g_hash_table_new(NULL, NULL);
	g_array_sort(profile->blocks, by_time);
	mc_for_each_item(const struct mc_perf_record, record, file->records)
		play(reader, record);
	profile->kinds |= MC_KIND_BIT(MEMCALLER_KIND_ACCESS);
	warn(reader, path);
	mc_places_finish(&reader->places);
	mc_mappings_clear(&reader->places.mappings);
	return true;
}

bool mc_read_accesses(struct mc_profile *profile, struct mc_symbolizer *symbolizer,
		      const char *path, GError **error)
{
	struct reader reader = { .places = { .profile = profile, .symbolizer = symbolizer } };
	g_autoptr(GMappedFile) mapped = NULL;
	g_autoptr(GBytes) bytes = NULL;
	g_autoptr(mc_perf_file_t) file = NULL;
	struct stat status;

	if (stat(path, &status) != 0 || access(path, R_OK) != 0)
		return mc_fail(error, "%s", g_strerror(errno));
	if (!S_ISREG(status.st_mode))
		return mc_fail(error,
			       "it is not a regular file; have perf write one, without --threads");
	mapped = g_mapped_file_new(path, FALSE, error);
	if (!mapped)
		return false;
	bytes = g_mapped_file_get_bytes(mapped);
	reader.places.file = file = mc_perf_file_new(bytes, error);
	reader.places.written_s = status.st_mtime;
	return file && add_file(&reader, path, error);
}
