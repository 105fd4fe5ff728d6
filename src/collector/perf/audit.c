/* SPDX-License-Identifier: MIT */
#include "collector/perf/audit.h"

#include <inttypes.h>
#include <string.h>

#include "collector/perf/fault_cost.h"

/* The fields of /proc/PID/stat, counted from the one after the command's name. */
#define STAT_STATE 0
#define STAT_MINOR_FAULTS 7
#define STAT_MAJOR_FAULTS 9

#define PAUSE_US 200
#define MOST_PAUSES 500

/* These stand in the place of a stack. */
static const char lost[] = "[lost samples]";
static const char unrecorded[] = "[unrecorded processes]";
static const char in_kernel[] = "[other system calls]";

static const enum mc_stream streams[MC_FAULT_TYPES] = {
	[MC_FAULT_MINOR] = MC_STREAM_MINOR_FAULTS,
	[MC_FAULT_MAJOR] = MC_STREAM_MAJOR_FAULTS,
};

void mc_audit_init(struct mc_audit *audit)
{
	*audit = (struct mc_audit){ .rows = mc_sampled_rows_new() };
}

/* Returns whether the child still runs, and so may take more faults before it waits. */
static bool read_faults_so_far(struct mc_audit *audit, pid_t child)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/stat", child);
	g_autofree char *stat = NULL;
	g_auto(GStrv) fields = NULL;

	if (!g_file_get_contents(path, &stat, NULL, NULL) || !strrchr(stat, ')'))
		return false;
	fields = g_strsplit(strrchr(stat, ')') + 2, " ", 0);
	if (g_strv_length(fields) <= STAT_MAJOR_FAULTS)
		return false;
	audit->before_exec[MC_FAULT_MINOR] = g_ascii_strtoull(fields[STAT_MINOR_FAULTS], NULL, 10);
	audit->before_exec[MC_FAULT_MAJOR] = g_ascii_strtoull(fields[STAT_MAJOR_FAULTS], NULL, 10);
	return fields[STAT_STATE][0] == 'R';
}

void mc_audit_begin(struct mc_audit *audit, pid_t child)
{
	for (int i = 0; i < MOST_PAUSES && read_faults_so_far(audit, child); i++)
		g_usleep(PAUSE_US);
}

void mc_audit_clear(struct mc_audit *audit)
{
	mc_sampled_rows_free(audit->rows);
}

/* A fault's lost stack costs no count, and its lost record shows against the counter. */
void mc_audit_lost(struct mc_audit *audit, const struct mc_event *event)
{
	const struct mc_lost_record *record = (const void *)event->record;

	if (event->stream == MC_STREAM_KERNEL)
		audit->lost_kernel_samples += record->count;
	else if (event->stream == MC_STREAM_MAJOR_FAULTS)
		audit->lost_tasks = true;
}

void mc_audit_unrecorded(struct mc_audit *audit, struct mc_sampled_process *process)
{
	mc_sampled_rows_fold(process->rows, audit->rows, unrecorded);
}

/* Adds a row for what the total has beyond the known part, and returns that number. */
static uint64_t add_rest(struct mc_audit *audit, enum mc_fault_type type, const char *reason,
			 uint64_t total, uint64_t known)
{
	struct mc_sampled_counts counts = mc_fault_counts(type, total - MIN(known, total), 0);
	struct mc_sampled_key key = { .kind = MEMCALLER_KIND_FAULT,
				      .op = mc_fault_op(type),
				      .kernel_stack = reason };

	mc_sampled_rows_add(audit->rows, &key, &counts);
	return counts.calls;
}

static void close_faults(struct mc_audit *audit, struct mc_collector *collector,
			 const struct mc_events *events, const struct rusage *usage)
{
	uint64_t all = 0, missing = 0;

	for (enum mc_fault_type type = 0; type < MC_FAULT_TYPES; type++) {
		uint64_t counted = mc_events_count(events, streams[type]);

		all += counted;
		missing += add_rest(audit, type, lost, counted, audit->sampled[type]);
		if (usage)
			add_rest(audit, type, in_kernel,
				 type == MC_FAULT_MAJOR ? usage->ru_majflt : usage->ru_minflt,
				 audit->before_exec[type] + counted + audit->in_io[type]);
	}
	if (missing)
		mc_collector_notice(collector, "faults-without-stacks", false,
				    "%" PRIu64 " of %" PRIu64 " page faults are counted without a "
				    "caller, because their buffer was full. Leave memcaller a free "
				    "CPU, or raise ulimit -l.",
				    missing, all);
}

void mc_audit_close(struct mc_audit *audit, struct mc_collector *collector,
		    const struct mc_events *events, const struct rusage *usage)
{
	if (mc_events_has(events, MC_STREAM_MINOR_FAULTS))
		close_faults(audit, collector, events, usage);
	if (audit->lost_kernel_samples)
		mc_collector_notice(collector, "kernel-samples-lost", true,
				    "%" PRIu64 " of %" PRIu64 " kernel samples were lost, because "
				    "their buffer was full. Leave memcaller a free CPU, or raise "
				    "ulimit -l.",
				    audit->lost_kernel_samples,
				    audit->lost_kernel_samples + audit->kernel_samples);
	if (audit->lost_tasks)
		mc_collector_notice(
			collector, "sampled-tasks-lost", false,
			"Records of new processes or libraries were lost, because their "
			"buffer was full, so some sampled stacks are short or missing. "
			"Leave memcaller a free CPU, or raise ulimit -l.");
}
