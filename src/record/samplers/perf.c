/* SPDX-License-Identifier: MIT */
#include "record/samplers/perf.h"

#include <errno.h>

#include "record/samplers/accesses.h"
#include "record/samplers/audit.h"
#include "record/samplers/blocks.h"
#include "record/samplers/fault-cost.h"
#include "record/samplers/faults.h"
#include "record/samplers/inheritance.h"
#include "record/samplers/kernel.h"
#include "record/samplers/availability.h"

#define NS_PER_MS UINT64_C(1000000)

/* The runtime writes a block's history after its allocator has touched it. */
#define HISTORY_LAG_NS (20 * NS_PER_MS)

/* How long a process's faults wait for its runtime to start and say which memory is ours. */
#define IMAGE_WAIT_NS (1000 * NS_PER_MS)

/*
 * A stack costs more than its fault. Every fault gets one while this allowance lasts, which covers
 * a small or a calm program; after that only the sparse ones do, until it has refilled a little.
 * A stack that was seen before teaches less, and so uses up more.
 */
#define DENSE_ALLOWANCE 4096
#define DENSE_REPEAT_COST 4
#define DENSE_RESTART 256
#define DENSE_REFILL_NS 500000

struct sampler {
	struct mc_observer observer;
	struct mc_collector *collector;
	struct mc_events *events; /* NULL if only accesses are recorded */
	struct mc_kallsyms *kallsyms;
	struct mc_accesses *accesses;
	struct mc_processes processes;
	struct mc_audit audit;
	struct mc_inheritance inheritance;
	GHashTable *unsettled; /* the processes with something queued */

	uint64_t read_ns;    /* the rings have been read up to here */
	uint64_t drained_ns; /* the time of the latest drain */
	uint64_t block_events_left;
	int64_t dense_left;
	bool dense_stopped;
	bool history_lost;
};

static bool tracks(const struct mc_collector_options *options, enum memcaller_kind kind)
{
	return options->kinds & 1U << kind;
}

static struct mc_walked walk(struct sampler *sampler, struct mc_sampled_thread *thread,
			     const struct mc_sample *sample)
{
	return mc_processes_walk(&sampler->processes, thread->process, &sample->user);
}

static void take_stack(struct sampler *sampler, enum mc_stream stream,
		       struct mc_sampled_thread *thread, const struct mc_sample *sample)
{
	const struct mc_sampled_rows *rows = thread->process->rows;
	unsigned int known = mc_sampled_rows_stack_count(rows);

	mc_faults_add_stack(thread, sample, walk(sampler, thread, sample));
	if (stream == MC_STREAM_DENSE_STACKS)
		sampler->dense_left -=
			mc_sampled_rows_stack_count(rows) > known ? 1 : DENSE_REPEAT_COST;
}

static void take_sample(struct sampler *sampler, enum mc_stream stream,
			const struct mc_sample *sample)
{
	struct mc_sampled_thread *thread =
		mc_processes_thread(&sampler->processes, sample->pid, sample->tid, sample->time_ns);
	enum mc_fault_type type =
		stream == MC_STREAM_MAJOR_FAULTS ? MC_FAULT_MAJOR : MC_FAULT_MINOR;

	switch (stream) {
	case MC_STREAM_MAJOR_FAULTS:
	case MC_STREAM_MINOR_FAULTS:
		sampler->audit.sampled[type]++;
		mc_faults_add(
			thread, sample, type,
			mc_processes_walk_briefly(&sampler->processes, thread->process, sample));
		g_hash_table_add(sampler->unsettled, thread->process);
		break;
	case MC_STREAM_KERNEL:
		sampler->audit.kernel_samples++;
		mc_kernel_add(sampler->kallsyms, thread, sample, walk(sampler, thread, sample));
		break;
	default:
		take_stack(sampler, stream, thread, sample);
		break;
	}
}

static void take_event(void *context, const struct mc_ring_record *event)
{
	struct sampler *sampler = context;

	switch (event->record->type) {
	case PERF_RECORD_SAMPLE:
		take_sample(sampler, event->stream, &event->sample);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		if (event->stream == MC_STREAM_KERNEL)
			mc_audit_throttle(&sampler->audit, (const void *)event->record);
		break;
	case PERF_RECORD_FORK:
		mc_inheritance_add_task(&sampler->inheritance, sampler->events, event->time_ns);
		G_GNUC_FALLTHROUGH;
	default:
		mc_processes_update(&sampler->processes, event);
	}
}

static void ration_stacks(struct sampler *sampler, uint64_t now_ns)
{
	int64_t refill = now_ns / DENSE_REFILL_NS - sampler->read_ns / DENSE_REFILL_NS;
	bool stop;

	sampler->dense_left = MIN(sampler->dense_left + refill, DENSE_ALLOWANCE);
	stop = sampler->dense_left < (sampler->dense_stopped ? DENSE_RESTART : 0);
	if (stop != sampler->dense_stopped)
		mc_events_enable(sampler->events, MC_STREAM_DENSE_STACKS, !stop);
	sampler->dense_stopped = stop;
}

static void read_rings(struct sampler *sampler)
{
	uint64_t now_ns = mc_monotonic_ns();

	if (sampler->events) {
		mc_events_read(sampler->events, now_ns, take_event, sampler);
		ration_stacks(sampler, now_ns);
		mc_inheritance_limit(&sampler->inheritance, sampler->events);
	}
	sampler->read_ns = now_ns;
}

static void settle(struct sampler *sampler, uint64_t until_ns)
{
	struct mc_sampled_process *process;
	GHashTableIter iterator;

	g_hash_table_iter_init(&iterator, sampler->unsettled);
	while (g_hash_table_iter_next(&iterator, (void **)&process, NULL)) {
		if (!process->image_began_ns && process->began_ns + IMAGE_WAIT_NS > until_ns)
			continue;
		if (mc_faults_settle(process, until_ns))
			g_hash_table_iter_remove(&iterator);
	}
}

static void settle_fully(struct sampler *sampler, struct mc_sampled_process *process)
{
	mc_faults_settle(process, UINT64_MAX);
	mc_faults_flush(process);
	g_hash_table_remove(sampler->unsettled, process);
}

/* Any image that began in a process has been announced by the step after its end. */
static void forget_ended(struct sampler *sampler, uint64_t ended_by_ns)
{
	struct mc_sampled_process *process;

	while ((process = g_queue_peek_head(&sampler->processes.ended)) &&
	       process->ended_ns <= ended_by_ns) {
		g_queue_pop_head(&sampler->processes.ended);
		settle_fully(sampler, process);
		mc_audit_unrecorded(&sampler->audit, process);
		mc_processes_remove(&sampler->processes, process);
	}
}

static void drain(void *context)
{
	struct sampler *sampler = context;
	/* The images and the history have been read since the drain before. */
	uint64_t known_ns = sampler->drained_ns - MIN(sampler->drained_ns, HISTORY_LAG_NS);

	read_rings(sampler);
	settle(sampler, known_ns);
	forget_ended(sampler, known_ns);
	sampler->drained_ns = sampler->read_ns;
}

static void image_began(void *context, struct mc_image *image)
{
	struct sampler *sampler = context;

	if (sampler->read_ns < image->start_ns)
		read_rings(sampler);
	image->sampler_data = mc_processes_attach(&sampler->processes, image);
}

static void add_history(struct sampler *sampler, struct mc_sampled_process *process,
			const struct mc_history *record)
{
	mc_blocks_add(process, record, &sampler->block_events_left);
	if (!sampler->events || !mc_events_has(sampler->events, MC_STREAM_MINOR_FAULTS))
		return;
	if (record->type == MC_HISTORY_IO_FAULTS) {
		sampler->audit.in_io[MC_FAULT_MINOR] += record->minor_faults;
		sampler->audit.in_io[MC_FAULT_MAJOR] += record->major_faults;
	}
	mc_faults_add_history(process, record);
	g_hash_table_add(sampler->unsettled, process);
}

static void history(void *context, struct mc_image *image, const struct mc_history *record)
{
	struct sampler *sampler = context;

	if (record->type != MC_HISTORY_LOST) {
		add_history(sampler, image->sampler_data, record);
		return;
	}
	sampler->history_lost = true;
	for (GList *link = sampler->processes.all.head; link; link = link->next) {
		struct mc_sampled_process *process = link->data;

		if (process->image)
			add_history(sampler, process, record);
	}
}

static void emit_process(struct mc_sampled_process *process, bool unchanged_too)
{
	const struct memcaller_module *module;

	mc_faults_flush(process);
	while ((module = mc_sampled_modules_next_needed(process->modules)))
		mc_image_add_module(process->image, module);
	mc_sampled_rows_emit(process->rows, process->image, unchanged_too);
	mc_blocks_emit(process);
}

static void emit(void *context, struct mc_image *image, bool unchanged_too, bool last)
{
	struct mc_sampled_process *process = image->sampler_data;
	struct sampler *sampler = context;

	if (image == mc_collector_spare_image(sampler->collector)) {
		mc_sampled_rows_emit(sampler->audit.rows, image, unchanged_too);
		return;
	}
	if (last) {
		settle_fully(sampler, process);
		mc_image_ended_by(image, process->ended_ns);
	}
	emit_process(process, unchanged_too);
}

static void image_ended(void *context, struct mc_image *image)
{
	struct sampler *sampler = context;

	mc_processes_detach(&sampler->processes, image->sampler_data);
}

static void stop_accesses(struct sampler *sampler)
{
	g_autoptr(GError) error = NULL;

	if (sampler->accesses && !mc_accesses_stop(g_steal_pointer(&sampler->accesses), &error))
		mc_collector_notice(sampler->collector, "accesses-failed", true, "%s",
				    error->message);
}

static void finish(void *context, const struct rusage *usage)
{
	struct sampler *sampler = context;

	stop_accesses(sampler);
	if (sampler->history_lost)
		mc_collector_notice(
			sampler->collector, "owners-lost", false,
			"Some page faults or accesses have no owner, because blocks came "
			"and went faster than their history could be read. Leave "
			"memcaller a free CPU.");
	if (!sampler->events)
		return;
	/* Processes that still run must not get ahead of their records. */
	for (enum mc_stream stream = 0; stream < MC_STREAM_COUNT; stream++)
		mc_events_enable(sampler->events, stream, false);
	mc_events_read(sampler->events, UINT64_MAX, take_event, sampler);
	for (GList *link = sampler->processes.all.head; link; link = link->next) {
		struct mc_sampled_process *process = link->data;

		settle_fully(sampler, process);
		if (!process->image)
			mc_audit_unrecorded(&sampler->audit, process);
	}
	mc_inheritance_report(&sampler->inheritance, sampler->collector, usage);
	/* LTTng-UST has the kernel fill its buffers in, and rusage counts those faults too. */
	mc_audit_close(&sampler->audit, sampler->collector, sampler->events,
		       sampler->processes.per_call ? NULL : usage);
}

static void destroy(void *context)
{
	struct sampler *sampler = context;

	if (sampler->accesses)
		mc_accesses_stop(sampler->accesses, NULL);
	g_clear_pointer(&sampler->events, mc_events_close);
	g_clear_pointer(&sampler->kallsyms, mc_kallsyms_free);
	g_hash_table_unref(sampler->unsettled);
	mc_audit_clear(&sampler->audit);
	mc_processes_clear(&sampler->processes);
	g_free(sampler);
}

/* Faults are recorded by default, so the recording goes on without them. Kernel time isn't. */
static bool open_events(struct sampler *sampler, const struct mc_collector_options *options,
			pid_t child, GError **error)
{
	bool faults = tracks(options, MEMCALLER_KIND_FAULT);
	bool kernel = tracks(options, MEMCALLER_KIND_KERNEL);
	g_autofree char *obstacle = NULL;

	if (!faults && !kernel)
		return true;
	sampler->events = mc_events_open(child, faults, kernel);
	if (!sampler->events)
		obstacle = mc_perf_explain(kernel ? MEMCALLER_KIND_KERNEL : MEMCALLER_KIND_FAULT,
					   errno);
	if (!kernel) {
		if (obstacle)
			mc_collector_notice(sampler->collector, "faults-forbidden", false,
					    "Page faults were not recorded: %s.", obstacle);
		return true;
	}
	if (obstacle)
		g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_ACCES, obstacle);
	else
		sampler->kallsyms = mc_kallsyms_load(MC_KALLSYMS, error);
	g_prefix_error(error, "can't sample the kernel: ");
	return sampler->kallsyms;
}

static bool start(struct sampler *sampler, const struct mc_collector_options *options, pid_t child,
		  GError **error)
{
	if (!open_events(sampler, options, child, error))
		return false;
	if (tracks(options, MEMCALLER_KIND_ACCESS)) {
		sampler->block_events_left = UINT64_MAX;
		sampler->accesses = mc_accesses_start(child, options->trace_dir, error);
		if (!sampler->accesses)
			return false;
	}
	if (!sampler->events)
		return sampler->accesses;
	mc_audit_begin(&sampler->audit, child);
	sampler->observer.fd = mc_events_fd(sampler->events);
	if (!mc_events_have_registers(sampler->events))
		mc_collector_notice(sampler->collector, "samples-without-stacks", false,
				    "Page faults and kernel samples have an instruction but no "
				    "callers, because registers can't be sampled on this CPU and "
				    "kernel. A newer kernel may be able to.");
	else if (tracks(options, MEMCALLER_KIND_FAULT) &&
		 !mc_events_has(sampler->events, MC_STREAM_SPARSE_STACKS))
		mc_collector_notice(sampler->collector, "fault-stacks-too-large", false,
				    "Page faults have no callers, because the locked-memory limit "
				    "left no room for stacks. End other recordings, or raise "
				    "ulimit -l.");
	return true;
}

struct mc_observer *mc_perf_observer_create(struct mc_collector *collector,
					    const struct mc_collector_options *options, pid_t child,
					    GError **error)
{
	struct sampler *sampler = g_new(struct sampler, 1);

	*sampler = (struct sampler){
		.observer = { .context = sampler,
			      .fd = -1,
			      .image_began = image_began,
			      .history = history,
			      .drain = drain,
			      .emit = emit,
			      .finish = finish,
			      .image_ended = image_ended,
			      .destroy = destroy },
		.collector = collector,
		.unsettled = g_hash_table_new(NULL, NULL),
		.block_events_left = MC_DEFAULT_BLOCK_EVENTS,
		.dense_left = DENSE_ALLOWANCE,
	};
	mc_processes_init(&sampler->processes, options);
	mc_audit_init(&sampler->audit);
	if (start(sampler, options, child, error))
		return &sampler->observer;
	destroy(sampler);
	return NULL;
}
