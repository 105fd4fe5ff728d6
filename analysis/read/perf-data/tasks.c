// SPDX-License-Identifier: MIT
#include "read/perf-data/tasks.h"

#include "common/regions.h"

#define MISC_MMAP_BUILD_ID (1U << 14)
#define FILE_IDENTITY_SIZE 24

struct mc_perf_tasks {
	GHashTable *by_pid;
	GHashTable *thread_names;
	GPtrArray *tasks;
	GPtrArray *mappings;
};

static void forget_mappings(struct mc_perf_task *task)
{
	g_clear_pointer(&task->code, g_tree_unref);
	g_clear_pointer(&task->data, g_tree_unref);
}

static void free_task(void *task)
{
	forget_mappings(task);
	g_free(task);
}

static void free_mapping(void *mapping)
{
	g_free(((struct mc_perf_mapping *)mapping)->build_id);
	g_free(mapping);
}

struct mc_perf_tasks *mc_perf_tasks_new(void)
{
	struct mc_perf_tasks *tasks = g_new(struct mc_perf_tasks, 1);

	tasks->by_pid = g_hash_table_new(NULL, NULL);
	tasks->thread_names = g_hash_table_new(NULL, NULL);
	tasks->tasks = g_ptr_array_new_with_free_func(free_task);
	tasks->mappings = g_ptr_array_new_with_free_func(free_mapping);
	return tasks;
}

void mc_perf_tasks_free(struct mc_perf_tasks *tasks)
{
	g_hash_table_unref(tasks->by_pid);
	g_hash_table_unref(tasks->thread_names);
	g_ptr_array_unref(tasks->tasks);
	g_ptr_array_unref(tasks->mappings);
	g_free(tasks);
}

static struct mc_perf_task *begin_task(struct mc_perf_tasks *tasks, int32_t pid, uint64_t time_ns,
				       const struct mc_perf_task *parent)
{
	struct mc_perf_task *task = g_new(struct mc_perf_task, 1);
	struct mc_perf_task *before = g_hash_table_lookup(tasks->by_pid, GINT_TO_POINTER(pid));

	*task = (struct mc_perf_task){
		.pid = pid,
		.began_ns = time_ns,
		.parent = parent,
		.command = parent ? parent->command : NULL,
		.code = parent ? mc_regions_copy(parent->code) : mc_regions_new(),
		.data = parent ? mc_regions_copy(parent->data) : mc_regions_new(),
	};
	if (before)
		forget_mappings(before);
	g_ptr_array_add(tasks->tasks, task);
	g_hash_table_insert(tasks->by_pid, GINT_TO_POINTER(pid), task);
	return task;
}

struct mc_perf_task *mc_perf_task(struct mc_perf_tasks *tasks, int32_t pid)
{
	return g_hash_table_lookup(tasks->by_pid, GINT_TO_POINTER(pid))
		       ?: begin_task(tasks, pid, 0, NULL);
}

const char *mc_perf_thread_name(const struct mc_perf_tasks *tasks, int32_t tid)
{
	return g_hash_table_lookup(tasks->thread_names, GINT_TO_POINTER(tid));
}

static void play_fork(struct mc_perf_tasks *tasks, const struct mc_perf_record *record)
{
	struct mc_cursor body = record->body;
	int32_t pid = mc_cursor_number(&body, 4), parent_pid = mc_cursor_number(&body, 4);
	int32_t tid = mc_cursor_number(&body, 4), parent_tid = mc_cursor_number(&body, 4);

	/* With no time, perf made the record up for a process that was already running. */
	if (pid != parent_pid && record->time_ns)
		begin_task(tasks, pid, record->time_ns, mc_perf_task(tasks, parent_pid));
	g_hash_table_insert(tasks->thread_names, GINT_TO_POINTER(tid),
			    (char *)mc_perf_thread_name(tasks, parent_tid));
}

static void play_name(struct mc_perf_tasks *tasks, const struct mc_perf_record *record)
{
	struct mc_cursor body = record->body;
	int32_t pid = mc_cursor_number(&body, 4), tid = mc_cursor_number(&body, 4);

	if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
		begin_task(tasks, pid, record->time_ns, NULL);
	if (pid == tid)
		mc_perf_task(tasks, pid)->command = mc_cursor_text(&body);
	g_hash_table_insert(tasks->thread_names, GINT_TO_POINTER(tid),
			    (char *)mc_cursor_text(&body));
}

static void read_identity(struct mc_perf_mapping *mapping, struct mc_cursor identity, uint16_t misc)
{
	size_t size = mc_cursor_number_at(identity, 0, 1);

	mc_cursor_take(&identity, 4);
	if (misc & MISC_MMAP_BUILD_ID)
		mapping->build_id = mc_perf_build_id(identity, size);
	else
		mapping->inode = mc_cursor_number_at(identity, 4, 8);
}

static void play_mapping(struct mc_perf_tasks *tasks, const struct mc_perf_record *record)
{
	struct mc_cursor body = record->body;
	struct mc_perf_task *task = mc_perf_task(tasks, mc_cursor_number(&body, 4));
	struct mc_perf_mapping *mapping = g_new0(struct mc_perf_mapping, 1);
	bool is_data = record->misc & PERF_RECORD_MISC_MMAP_DATA;
	struct mc_region region = { .value = mapping };

	g_ptr_array_add(tasks->mappings, mapping);
	mc_cursor_number(&body, 4); /* the thread */
	region.start = mapping->start = mc_cursor_word(&body);
	mapping->size = mc_cursor_word(&body);
	mapping->offset = mc_cursor_word(&body);
	if (record->type == PERF_RECORD_MMAP2) {
		read_identity(mapping, mc_cursor_take(&body, FILE_IDENTITY_SIZE), record->misc);
		mc_cursor_word(&body); /* the protection and the flags */
	}
	mapping->path = mc_cursor_text(&body);
	region.end = mc_saturating_add(region.start, mapping->size);
	mc_regions_set(is_data ? task->data : task->code, &region);
	mc_regions_clear(is_data ? task->code : task->data, region.start, region.end);
}

void mc_perf_tasks_play(struct mc_perf_tasks *tasks, const struct mc_perf_record *record)
{
	if (record->type == PERF_RECORD_FORK)
		play_fork(tasks, record);
	else if (record->type == PERF_RECORD_COMM)
		play_name(tasks, record);
	else if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		play_mapping(tasks, record);
}
