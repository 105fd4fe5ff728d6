/* SPDX-License-Identifier: MIT */
#include "record/collector/collector.h"

#include <signal.h>

#include "common/proc.h"

#define MAX_NAMED 20
/* posix_spawn tells of a child after the fact, so a start is remembered for a while. */
#define REMEMBER_NS (UINT64_C(60) * 1000000000)

struct process {
	struct mc_process_identity id; /* the key: only its pid and namespace are set */
	bool ended;
	int status;	      /* -N after signal N; 0 if unknown */
	uint64_t reported_ns; /* when its latest program reported in */
	struct mc_exec_entry *expected;
};

struct mc_execs {
	struct mc_collector *collector;
	uint64_t pid_namespace;
	GHashTable *processes, *waiting;
	GHashTable *named; /* paths */
	uint64_t latest_ns, pruned_ns;
};

static guint hash_process(const void *key)
{
	return ((const struct mc_process_identity *)key)->pid;
}

static gboolean same_process(const void *a, const void *b)
{
	const struct mc_process_identity *one = a, *other = b;

	return one->pid == other->pid && one->pid_namespace == other->pid_namespace;
}

GHashTable *mc_process_table_new(GDestroyNotify free_key)
{
	return g_hash_table_new_full(hash_process, same_process, free_key, NULL);
}

static void free_process(void *data)
{
	g_free(((struct process *)data)->expected);
	g_free(data);
}

struct mc_execs *mc_execs_new(struct mc_collector *collector, uint64_t pid_namespace)
{
	struct mc_execs *execs = g_new0(struct mc_execs, 1);

	execs->collector = collector;
	execs->pid_namespace = pid_namespace;
	execs->processes = mc_process_table_new(free_process);
	execs->waiting = g_hash_table_new(NULL, NULL);
	execs->named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return execs;
}

void mc_execs_free(struct mc_execs *execs)
{
	g_hash_table_unref(execs->processes);
	g_hash_table_unref(execs->waiting);
	g_hash_table_unref(execs->named);
	g_free(execs);
}

bool mc_process_has_ended(pid_t pid, bool check_for_zombie)
{
	struct mc_proc_stat stat;

	if (kill(pid, 0) && errno == ESRCH)
		return true;
	if (!check_for_zombie)
		return false;
	stat = mc_proc_stat(pid);
	return stat.state == 'Z' && stat.threads == 1;
}

static struct process *process_of(struct mc_execs *execs, uint64_t pid_namespace, int32_t pid)
{
	struct process key = { .id = { .pid_namespace = pid_namespace, .pid = pid } };
	struct process *process = g_hash_table_lookup(execs->processes, &key);

	if (!process) {
		process = g_memdup2(&key, sizeof(key));
		g_hash_table_add(execs->processes, process);
	}
	return process;
}

static void name_unrecorded(struct mc_execs *execs, const struct mc_exec_entry *entry, int status)
{
	g_autofree char *reason = NULL;

	if (g_hash_table_size(execs->named) >= MAX_NAMED) {
		mc_collector_notice(execs->collector, "unrecorded", true,
				    "More programs than these went unrecorded.");
	} else if (g_hash_table_add(execs->named, g_strdup(entry->path))) {
		reason = mc_why_unrecorded(entry->path, entry->flags, status);
		mc_collector_notice(execs->collector, "unrecorded", true, "%s was not recorded: %s",
				    entry->path[0] ? entry->path : "A program", reason);
	}
}

/* With no /proc, a process gives its namespace as 0. It may lose or gain one before its exec. */
static bool is_missing(const struct mc_execs *execs, const struct process *process)
{
	struct mc_process_identity key = { .pid_namespace = process->id.pid_namespace
								    ? 0
								    : execs->pid_namespace,
					   .pid = process->id.pid };
	const struct process *alias = g_hash_table_lookup(execs->processes, &key);

	return process->expected && MAX(process->reported_ns, alias ? alias->reported_ns : 0) <
					    process->expected->time_ns;
}

void mc_execs_started(struct mc_execs *execs, const struct mc_exec_entry *entry)
{
	struct process *process;

	if (!entry->pid) {
		name_unrecorded(execs, entry, 0);
		return;
	}
	process = process_of(execs, entry->pid_namespace, entry->pid);
	g_clear_pointer(&process->expected, g_free);
	if (!(entry->flags & MC_EXEC_FAILED))
		process->expected = g_memdup2(entry, sizeof(*entry));
	process->ended = false;
	g_hash_table_add(execs->waiting, process);
}

void mc_execs_reported_in(struct mc_execs *execs, const struct mc_process_identity *identity)
{
	struct process *process;

	if (identity->forked)
		return;
	process = process_of(execs, identity->pid_namespace, identity->pid);
	process->reported_ns = MAX(process->reported_ns, identity->start_ns);
	execs->latest_ns = MAX(execs->latest_ns, identity->start_ns);
}

void mc_execs_reaped(struct mc_execs *execs, pid_t pid, int status)
{
	process_of(execs, execs->pid_namespace, pid)->status = status;
}

void mc_execs_find_ended(struct mc_execs *execs)
{
	struct process *process;

	mc_for_each_value(process, execs->waiting)
		process->ended = process->id.pid_namespace == execs->pid_namespace &&
				 mc_process_has_ended(process->id.pid, false);
}

static gboolean is_forgettable(void *key, void *value G_GNUC_UNUSED, void *data)
{
	const struct process *process = key;
	const struct mc_execs *execs = data;

	return !g_hash_table_contains(execs->waiting, process) &&
	       process->reported_ns + REMEMBER_NS < execs->latest_ns;
}

void mc_execs_judge(struct mc_execs *execs, bool final)
{
	struct process *process;

	mc_for_each_value(process, execs->waiting) {
		if (is_missing(execs, process) && !process->ended && !final)
			continue;
		if (is_missing(execs, process))
			name_unrecorded(execs, process->expected, process->status);
		g_clear_pointer(&process->expected, g_free);
		g_hash_table_iter_remove(&process_at);
	}
	if (execs->latest_ns > execs->pruned_ns + REMEMBER_NS) {
		execs->pruned_ns = execs->latest_ns;
		g_hash_table_foreach_remove(execs->processes, is_forgettable, execs);
	}
}

bool mc_execs_pending(const struct mc_execs *execs)
{
	struct process *process;

	mc_for_each_value(process, execs->waiting)
		if ((!process->id.pid_namespace ||
		     process->id.pid_namespace == execs->pid_namespace) &&
		    !mc_process_has_ended(process->id.pid, true))
			return true;
	return false;
}
