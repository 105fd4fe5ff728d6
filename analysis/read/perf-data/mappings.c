// SPDX-License-Identifier: MIT
#include "read/perf-data/perf-data.h"

static struct mc_perf_task *begin_task(struct mc_perf_tasks *tasks, struct mc_perf_task *forker,
				       uint64_t time_ns)
{
	struct mc_mapped_task *parent = (struct mc_mapped_task *)forker;
	struct mc_mapped_task *task = g_new0(struct mc_mapped_task, 1);

	task->code = parent ? mc_regions_copy(parent->code) : mc_regions_new();
	task->data = parent ? mc_regions_copy(parent->data) : mc_regions_new();
	mc_owners_init(&task->owners, parent ? &parent->owners : NULL, time_ns);
	g_ptr_array_add(((struct mc_mappings *)tasks)->every_task, task);
	return &task->task;
}

static void end_task(struct mc_perf_task *ended)
{
	struct mc_mapped_task *task = (struct mc_mapped_task *)ended;

	g_tree_unref(task->code);
	g_tree_unref(task->data);
}

static void free_task(void *task)
{
	mc_owners_clear(&((struct mc_mapped_task *)task)->owners);
	g_free(task);
}

void mc_mappings_init(struct mc_mappings *mappings)
{
	*mappings = (struct mc_mappings){
		.tasks = { begin_task, end_task, sizeof(struct mc_perf_thread),
			   g_hash_table_new(NULL, NULL) },
		.every_task = g_ptr_array_new_with_free_func(free_task),
		.every_mapping = g_ptr_array_new_with_free_func(g_free),
	};
}

void mc_mappings_clear(struct mc_mappings *mappings)
{
	mc_perf_tasks_clear(&mappings->tasks);
	g_ptr_array_unref(mappings->every_task);
	g_ptr_array_unref(mappings->every_mapping);
}

struct mc_mapped_task *mc_mappings_task(struct mc_mappings *mappings, int32_t pid)
{
	return (struct mc_mapped_task *)mc_perf_thread(&mappings->tasks, pid, pid, 0)->task;
}

static void add_mapping(struct mc_mappings *mappings, struct mc_perf_mmap mmap)
{
	struct mc_mapped_task *task = mc_mappings_task(mappings, mmap.pid);
	struct mc_perf_mapping *mapping = g_new0(struct mc_perf_mapping, 1);
	struct mc_region region = { .start = mmap.start,
				    .end = mc_saturating_add(mmap.start, mmap.size),
				    .value = mapping };

	mapping->mmap = mmap;
	g_ptr_array_add(mappings->every_mapping, mapping);
	mc_regions_set(mmap.is_data ? task->data : task->code, &region);
	mc_regions_clear(mmap.is_data ? task->code : task->data, region.start, region.end);
}

/* Exits are passed over: with perf -a, a thread is still sampled after its record of one. */
void mc_mappings_play(struct mc_mappings *mappings, const struct mc_perf_record *record)
{
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		add_mapping(mappings, mc_perf_mmap_parse(record));
	else if (record->type != PERF_RECORD_EXIT)
		mc_perf_tasks_play(&mappings->tasks, record);
}
