/* SPDX-License-Identifier: MIT */
#include "common/perf/tasks.h"

static struct mc_perf_task *running(const struct mc_perf_tasks *tasks, int32_t pid)
{
	return g_hash_table_lookup(tasks->running, GINT_TO_POINTER(pid));
}

static void end_task(struct mc_perf_tasks *tasks, struct mc_perf_task *task, uint64_t time_ns)
{
	g_hash_table_remove(tasks->running, GINT_TO_POINTER(task->pid));
	g_clear_pointer(&task->threads, g_hash_table_unref);
	task->ended_ns = time_ns;
	if (tasks->end)
		tasks->end(task);
}

static struct mc_perf_task *begin_task(struct mc_perf_tasks *tasks, int32_t pid, uint64_t time_ns,
				       struct mc_perf_task *parent)
{
	struct mc_perf_task *before = running(tasks, pid);
	struct mc_perf_task *task = tasks->begin(tasks, parent, time_ns);

	*task = (struct mc_perf_task){
		.pid = pid,
		.began_ns = time_ns,
		.threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	if (parent)
		g_strlcpy(task->command, parent->command, sizeof(task->command));
	if (before)
		end_task(tasks, before, time_ns);
	g_hash_table_insert(tasks->running, GINT_TO_POINTER(pid), task);
	return task;
}

struct mc_perf_thread *mc_perf_thread_in(const struct mc_perf_task *task, int32_t tid)
{
	return task && task->threads ? g_hash_table_lookup(task->threads, GINT_TO_POINTER(tid))
				     : NULL;
}

struct mc_perf_thread *mc_perf_thread(struct mc_perf_tasks *tasks, int32_t pid, int32_t tid,
				      uint64_t time_ns)
{
	struct mc_perf_task *task = running(tasks, pid);
	struct mc_perf_thread *thread = mc_perf_thread_in(task, tid);

	if (thread)
		return thread;
	thread = g_malloc0(tasks->thread_size);
	thread->task = task ?: begin_task(tasks, pid, time_ns, NULL);
	thread->tid = tid;
	g_hash_table_insert(thread->task->threads, GINT_TO_POINTER(tid), thread);
	return thread;
}

static struct mc_perf_thread *play_fork(struct mc_perf_tasks *tasks,
					const struct mc_perf_record *record)
{
	struct mc_cursor body = record->body;
	int32_t pid = mc_cursor_number(&body, 4), parent_pid = mc_cursor_number(&body, 4);
	int32_t tid = mc_cursor_number(&body, 4), parent_tid = mc_cursor_number(&body, 4);
	struct mc_perf_task *parent = running(tasks, parent_pid);
	struct mc_perf_thread *creator = mc_perf_thread_in(parent, parent_tid), *thread;

	/* With no time, perf made the record up for a process that was already running. */
	if (pid != parent_pid && record->time_ns)
		begin_task(tasks, pid, record->time_ns, parent);
	thread = mc_perf_thread(tasks, pid, tid, record->time_ns);
	if (creator && creator != thread)
		g_strlcpy(thread->name, creator->name, sizeof(thread->name));
	return thread;
}

static struct mc_perf_thread *play_name(struct mc_perf_tasks *tasks,
					const struct mc_perf_record *record)
{
	struct mc_cursor body = record->body;
	int32_t pid = mc_cursor_number(&body, 4), tid = mc_cursor_number(&body, 4);
	struct mc_perf_thread *thread;

	if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
		begin_task(tasks, pid, record->time_ns, NULL);
	thread = mc_perf_thread(tasks, pid, tid, record->time_ns);
	g_strlcpy(thread->name, mc_cursor_text(&body), sizeof(thread->name));
	if (pid == tid)
		g_strlcpy(thread->task->command, thread->name, sizeof(thread->task->command));
	return thread;
}

static void play_exit(struct mc_perf_tasks *tasks, const struct mc_perf_record *record)
{
	struct mc_perf_task *task = running(tasks, mc_cursor_number_at(record->body, 0, 4));
	int32_t tid = mc_cursor_number_at(record->body, 8, 4);

	if (!task || !g_hash_table_remove(task->threads, GINT_TO_POINTER(tid)))
		return;
	task->ended_threads++;
	if (!g_hash_table_size(task->threads))
		end_task(tasks, task, record->time_ns);
}

struct mc_perf_thread *mc_perf_tasks_play(struct mc_perf_tasks *tasks,
					  const struct mc_perf_record *record)
{
	if (record->type == PERF_RECORD_FORK)
		return play_fork(tasks, record);
	if (record->type == PERF_RECORD_COMM)
		return play_name(tasks, record);
	if (record->type == PERF_RECORD_EXIT)
		play_exit(tasks, record);
	return NULL;
}

void mc_perf_tasks_clear(struct mc_perf_tasks *tasks)
{
	g_autoptr(GList) running = g_hash_table_get_values(tasks->running);

	for (GList *link = running; link; link = link->next)
		end_task(tasks, link->data, UINT64_MAX);
	g_hash_table_unref(tasks->running);
}
