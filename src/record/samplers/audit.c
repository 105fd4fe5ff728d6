/* SPDX-License-Identifier: MIT */
#include "record/samplers/private.h"

#include <inttypes.h>
#include <sys/time.h>
#include <time.h>

#include "common/names.h"
#include "common/proc.h"

#define PAUSE_US 200
#define MOST_PAUSES 500

/* To copy one event and free it again. It was measured at 1.6 to 4 us on x86-64. */
#define EVENT_COST_NS 2000

/* That cost matters from this share of the time up. */
#define COSTLY_SHARE 10
#define LEAST_COST_MS 50

/* More than a pool has, and enough to have shown the stacks of the threads to come. */
#define MANY_FORKS 1000

#define MAKE_ROOM "Leave memcaller a free CPU, or raise ulimit -l."

static const char lost[] = MC_LOST_SAMPLES;
static const char in_kernel[] = MC_OTHER_SYSTEM_CALLS;

static const enum mc_stream streams[MC_FAULT_TYPES] = {
	[MC_FAULT_MINOR] = MC_STREAM_MINOR_FAULTS,
	[MC_FAULT_MAJOR] = MC_STREAM_MAJOR_FAULTS,
};

void mc_audit_init(struct mc_audit *audit)
{
	*audit = (struct mc_audit){
		.throttled = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
	};
	mc_sampled_rows_init(&audit->rows);
}

void mc_audit_begin(struct mc_audit *audit, pid_t child)
{
	struct mc_proc_stat stat = mc_proc_stat(child);

	/* While it runs, it may take more faults before it waits. */
	for (int i = 0; i < MOST_PAUSES && stat.state == 'R'; i++) {
		g_usleep(PAUSE_US);
		stat = mc_proc_stat(child);
	}
	audit->before_exec[MC_FAULT_MINOR] = stat.minor_faults;
	audit->before_exec[MC_FAULT_MAJOR] = stat.major_faults;
}

void mc_audit_clear(struct mc_audit *audit)
{
	mc_sampled_rows_clear(&audit->rows);
	g_hash_table_unref(audit->throttled);
}

/* A pause lasts until the next tick. Its end is told later if the thread has gone to sleep. */
void mc_audit_throttle(struct mc_audit *audit, const struct mc_perf_record *record)
{
	uint64_t pause[] = { mc_cursor_number_at(record->body, 16, 8), record->time_ns };
	const uint64_t *start = g_hash_table_lookup(audit->throttled, pause);
	struct timespec tick = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	if (record->type == PERF_RECORD_THROTTLE) {
		g_hash_table_add(audit->throttled, g_memdup2(pause, sizeof(pause)));
		audit->throttled_ns += tick.tv_nsec;
	} else if (start) {
		audit->throttled_ns -=
			tick.tv_nsec - MIN(record->time_ns - start[1], (uint64_t)tick.tv_nsec);
		g_hash_table_remove(audit->throttled, pause);
	}
}

void mc_audit_fork(struct mc_audit *audit, const struct mc_events *events, uint64_t time_ns)
{
	if (!audit->forks++)
		audit->first_fork_ns = time_ns;
	audit->latest_fork_ns = time_ns;
	audit->forks_cost_ns += (uint64_t)events->sources->len * EVENT_COST_NS;
}

bool mc_audit_forks_are_costly(const struct mc_audit *audit)
{
	return audit->forks >= MANY_FORKS &&
	       audit->forks_cost_ns * COSTLY_SHARE >= audit->latest_fork_ns - audit->first_fork_ns;
}

static void close_forks(const struct mc_audit *audit, struct mc_collector *collector,
			const struct rusage *usage)
{
	uint64_t cost_ms = audit->forks_cost_ns / 1000000;
	struct timeval cpu = { 0 };

	if (usage)
		timeradd(&usage->ru_utime, &usage->ru_stime, &cpu);
	if (cost_ms >= LEAST_COST_MS &&
	    cost_ms * COSTLY_SHARE >= (uint64_t)cpu.tv_sec * 1000 + cpu.tv_usec / 1000)
		mc_collector_notice(collector, "sampling-slows-threads", false,
				    "Sampling added roughly %" PRIu64
				    " ms to starting and ending %" PRIu64
				    " threads and processes. To time them, record with "
				    "--track copy,fill,heap,map,io.",
				    cost_ms, audit->forks);
}

/* Adds a row for what the total has beyond the known part, and returns that number. */
static uint64_t add_rest(struct mc_audit *audit, enum mc_fault_type type, const char *reason,
			 uint64_t total, uint64_t known)
{
	struct mc_sampled_counts counts = mc_fault_counts(type, total - MIN(known, total), 0);
	struct mc_sampled_key key = { .kind = MEMCALLER_KIND_FAULT,
				      .op = mc_fault_op(type),
				      .kernel_stack = reason };

	/* The call that took them, as mmap does for MAP_POPULATE, has their time already. */
	if (reason == in_kernel)
		counts.time_ns = 0;
	mc_sampled_rows_add(&audit->rows, &key, &counts);
	return counts.calls;
}

static void close_faults(struct mc_audit *audit, struct mc_collector *collector,
			 const struct mc_events *events, const struct rusage *usage)
{
	uint64_t all = 0, missing = 0;

	for (enum mc_fault_type type = 0; type < MC_FAULT_TYPES; type++) {
		uint64_t counted = mc_events_totals(events, streams[type]).count;

		all += counted;
		missing += add_rest(audit, type, lost, counted, audit->sampled[type]);
		/* LTTng-UST has the kernel fill its buffers in, and rusage counts those too. */
		if (usage && !collector->options.per_call)
			add_rest(audit, type, in_kernel,
				 type == MC_FAULT_MAJOR ? usage->ru_majflt : usage->ru_minflt,
				 audit->before_exec[type] + counted + audit->in_history[type]);
	}
	if (missing)
		mc_collector_notice(collector, "faults-without-stacks", false,
				    "%" PRIu64 " of %" PRIu64 " page faults are counted without a "
				    "caller, because their buffer was full. " MAKE_ROOM,
				    missing, all);
}

static void close_kernel(const struct mc_audit *audit, struct mc_collector *collector,
			 const struct mc_events *events)
{
	struct mc_stream_totals totals = mc_events_totals(events, MC_STREAM_KERNEL);
	uint64_t period_ns = mc_kernel_period_ns();

	if (totals.lost)
		mc_collector_notice(collector, "kernel-samples-lost", true,
				    "%s%" PRIu64 " of %" PRIu64
				    " kernel samples were lost, because "
				    "their buffer was full. " MAKE_ROOM,
				    totals.lost_uncounted ? "At least " : "", totals.lost,
				    totals.lost + audit->kernel_samples);
	else if (totals.lost_uncounted)
		mc_collector_notice(
			collector, "kernel-samples-lost", true,
			"The buffer of kernel samples filled up, and this kernel doesn't "
			"say how many were lost. " MAKE_ROOM);
	if (audit->throttled_ns)
		mc_collector_notice(
			collector, "kernel-samples-throttled", true,
			"Up to %" PRIu64 " kernel samples were not taken, beside the %" PRIu64
			" that were, because the kernel throttled sampling. Have root "
			"raise kernel.perf_event_max_sample_rate.",
			(audit->throttled_ns + period_ns - 1) / period_ns, audit->kernel_samples);
}

/* A fault's lost stack costs no count, and its lost record shows against the counter. */
void mc_audit_close(struct mc_audit *audit, struct mc_collector *collector,
		    const struct mc_events *events, const struct rusage *usage)
{
	struct mc_stream_totals tasks = mc_events_totals(events, MC_STREAM_MAJOR_FAULTS);

	if (mc_events_has(events, MC_STREAM_MINOR_FAULTS))
		close_faults(audit, collector, events, usage);
	close_kernel(audit, collector, events);
	close_forks(audit, collector, usage);
	if (mc_events_miss_a_cpu(events))
		mc_collector_notice(
			collector, "cpu-unsampled", true,
			"A CPU came online during the recording, and nothing that ran on "
			"it was sampled. Record again.");
	if (tasks.lost || tasks.lost_uncounted)
		mc_collector_notice(
			collector, "sampled-tasks-lost", false,
			"Records of new processes or libraries were lost, because their "
			"buffer was full, so some sampled stacks are short or missing. " MAKE_ROOM);
}
