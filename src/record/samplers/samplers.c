/* SPDX-License-Identifier: MIT */
#include "record/samplers/samplers.h"

#include "common/error.h"
#include "common/names.h"
#include "common/proc.h"
#include "record/samplers/private.h"

#define NS_PER_MS UINT64_C(1000000)

/* The runtime writes a block's history after its allocator has touched it. */
#define HISTORY_LAG_NS (20 * NS_PER_MS)

/* How long a process's faults wait for its runtime to start and say which memory is ours. */
#define IMAGE_WAIT_NS (1000 * NS_PER_MS)

/* A module's file that stays mapped after its last process keeps its filesystem busy. */
#define FILES_KEPT_NS (2000 * NS_PER_MS)

/*
 * A stack costs more than its fault. Every fault gets one while this allowance lasts, which covers
 * a small or a calm program; after that only the sparse ones do, until it has refilled a little.
 * It refills slowly while faults still outrun it, since they get estimates whatever we spend.
 * A stack that was seen before teaches less, and so uses up more.
 */
#define DENSE_ALLOWANCE 4096
#define DENSE_REPEAT_COST 4
#define DENSE_RESTART 256
#define DENSE_REFILL_NS (NS_PER_MS / 2)
#define DENSE_SLOW_REFILL_NS (2 * NS_PER_MS)

/* Unless accesses are being recorded, the block events that a recording gets. */
#define DEFAULT_BLOCK_EVENTS 8192

struct mc_samplers {
	struct mc_collector *collector;
	struct mc_events *events; /* NULL if only accesses are recorded */
	struct mc_kallsyms *kallsyms;
	struct mc_accesses *accesses;
	struct mc_processes processes;
	struct mc_audit audit;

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

static void take_stack(struct mc_samplers *samplers, enum mc_stream stream,
		       struct mc_sampled_thread *thread, const struct mc_perf_sample *sample)
{
	const struct mc_stack_tree *tree = &mc_process_of(thread)->rows.stacks.tree;
	uint32_t known = tree->count;

	mc_faults_add_stack(thread, sample,
			    mc_processes_walk(&samplers->processes, mc_process_of(thread), sample));
	if (stream == MC_STREAM_DENSE_STACKS)
		samplers->dense_left -= tree->count > known ? 1 : DENSE_REPEAT_COST;
}

static void take_sample(struct mc_samplers *samplers, enum mc_stream stream,
			const struct mc_perf_sample *sample)
{
	struct mc_sampled_thread *thread = (void *)mc_perf_thread(
		&samplers->processes.tasks, sample->pid, sample->tid, sample->time_ns);
	enum mc_fault_type type =
		stream == MC_STREAM_MAJOR_FAULTS ? MC_FAULT_MAJOR : MC_FAULT_MINOR;

	switch (stream) {
	case MC_STREAM_MAJOR_FAULTS:
	case MC_STREAM_MINOR_FAULTS:
		samplers->audit.sampled[type]++;
		mc_faults_add(thread, sample, type,
			      mc_processes_walk_briefly(&samplers->processes, mc_process_of(thread),
							sample));
		break;
	case MC_STREAM_KERNEL:
		samplers->audit.kernel_samples++;
		mc_kernel_add(
			samplers->kallsyms, thread, sample,
			mc_processes_walk(&samplers->processes, mc_process_of(thread), sample));
		break;
	default:
		take_stack(samplers, stream, thread, sample);
		break;
	}
}

static void take_event(void *context, enum mc_stream stream, const struct mc_perf_record *record)
{
	struct mc_samplers *samplers = context;
	struct mc_perf_sample sample;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		mc_perf_sample_parse(&sample, record);
		take_sample(samplers, stream, &sample);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		if (stream == MC_STREAM_KERNEL)
			mc_audit_throttle(&samplers->audit, record);
		break;
	case PERF_RECORD_FORK:
		mc_audit_fork(&samplers->audit, samplers->events, record->time_ns);
		G_GNUC_FALLTHROUGH;
	default:
		mc_processes_update(&samplers->processes, record);
	}
}

static void ration_stacks(struct mc_samplers *samplers, uint64_t now_ns, uint64_t faults)
{
	bool outrun =
		samplers->dense_stopped && faults * DENSE_REFILL_NS > now_ns - samplers->read_ns;
	uint64_t each_ns = outrun ? DENSE_SLOW_REFILL_NS : DENSE_REFILL_NS;
	int64_t refill = now_ns / each_ns - samplers->read_ns / each_ns;
	bool stop;

	samplers->dense_left = MIN(samplers->dense_left + refill, DENSE_ALLOWANCE);
	stop = samplers->dense_left < (samplers->dense_stopped ? DENSE_RESTART : 0);
	/* The counts and the owners of faults don't depend on these two streams. */
	if (mc_audit_forks_are_costly(&samplers->audit)) {
		mc_events_drop(samplers->events, MC_STREAM_DENSE_STACKS);
		mc_events_drop(samplers->events, MC_STREAM_MAJOR_STACKS);
	}
	if (stop != samplers->dense_stopped)
		mc_events_enable(samplers->events, MC_STREAM_DENSE_STACKS, !stop);
	samplers->dense_stopped = stop;
}

static void read_rings(struct mc_samplers *samplers)
{
	uint64_t now_ns = mc_monotonic_ns(), before = samplers->audit.sampled[MC_FAULT_MINOR];

	if (samplers->events) {
		mc_events_read(samplers->events, now_ns, take_event, samplers);
		ration_stacks(samplers, now_ns, samplers->audit.sampled[MC_FAULT_MINOR] - before);
	}
	samplers->read_ns = now_ns;
}

/* What a process counted while it had no image goes to a row of all such processes. */
static void finish_process(struct mc_samplers *samplers, struct mc_sampled_process *process)
{
	mc_faults_finish(process);
	if (!process->image)
		mc_sampled_rows_fold(&process->rows, &samplers->audit.rows,
				     MC_UNRECORDED_PROCESSES);
}

/* Any image that began in a process has been announced by the step after its end. */
static void advance(struct mc_samplers *samplers, struct mc_sampled_process *process,
		    uint64_t until_ns)
{
	if (!process->image && process->task.ended_ns && process->task.ended_ns <= until_ns) {
		finish_process(samplers, process);
		mc_processes_remove(&samplers->processes, process);
	} else if (process->image_began_ns || process->task.began_ns + IMAGE_WAIT_NS <= until_ns) {
		mc_faults_play(process, until_ns);
	}
}

void mc_samplers_drain(struct mc_samplers *samplers)
{
	/* The images and the history have been read since the drain before. */
	uint64_t known_ns = samplers->drained_ns - MIN(samplers->drained_ns, HISTORY_LAG_NS);

	read_rings(samplers);
	/* Children go first, while their parents' owners are still close to what they inherited. */
	for (GList *link = samplers->processes.all.tail, *older; link; link = older) {
		older = link->prev;
		advance(samplers, link->data, known_ns);
	}
	if (samplers->read_ns / FILES_KEPT_NS != samplers->drained_ns / FILES_KEPT_NS)
		g_hash_table_remove_all(samplers->processes.files);
	samplers->drained_ns = samplers->read_ns;
}

void mc_samplers_image_began(struct mc_samplers *samplers, struct mc_image *image)
{
	if (samplers->read_ns < image->identity.start_ns)
		read_rings(samplers);
	image->sampled = mc_processes_attach(&samplers->processes, image);
}

static void add_history(struct mc_samplers *samplers, struct mc_sampled_process *process,
			const struct mc_history_entry *record)
{
	mc_block_events_add(process, record, &samplers->block_events_left);
	if (!samplers->events || !mc_events_has(samplers->events, MC_STREAM_MINOR_FAULTS))
		return;
	samplers->audit.in_history[MC_FAULT_MINOR] += record->minor_faults;
	samplers->audit.in_history[MC_FAULT_MAJOR] += record->major_faults;
	mc_faults_add_history(process, record);
}

void mc_samplers_history(struct mc_samplers *samplers, struct mc_image *image,
			 const struct mc_history_entry *record)
{
	if (record->type != MC_HISTORY_LOST) {
		add_history(samplers, image->sampled, record);
		return;
	}
	samplers->history_lost = true;
	for (GList *link = samplers->processes.all.head; link; link = link->next) {
		struct mc_sampled_process *process = link->data;

		if (process->image)
			add_history(samplers, process, record);
	}
}

void mc_samplers_emit(struct mc_samplers *samplers, struct mc_image *image)
{
	struct mc_sampled_process *process = image->sampled;

	if (image == samplers->collector->spare_image) {
		mc_sampled_rows_emit(&samplers->audit.rows, samplers->collector, image);
		return;
	}
	if (image->ended) {
		mc_faults_finish(process);
		mc_image_ended_by(image, process->task.ended_ns);
	}
	mc_faults_flush(process);
	mc_sampled_modules_announce(&process->modules, image);
	mc_sampled_rows_emit(&process->rows, samplers->collector, image);
	mc_block_events_emit(process, samplers->collector);
	if (image->ended)
		process->image = NULL;
}

int mc_samplers_fd(const struct mc_samplers *samplers)
{
	return samplers->events ? samplers->events->epoll : -1;
}

void mc_samplers_finish(struct mc_samplers *samplers, const struct rusage *usage)
{
	g_autoptr(GError) error = NULL;

	if (samplers->accesses && !mc_accesses_stop(g_steal_pointer(&samplers->accesses), &error))
		mc_collector_notice(samplers->collector, "accesses-failed", true, "%s",
				    error->message);
	if (samplers->history_lost)
		mc_collector_notice(
			samplers->collector, "owners-lost", false,
			"Some page faults or accesses have no owner, because blocks came "
			"and went faster than their history could be read. Leave "
			"memcaller a free CPU.");
	if (!samplers->events)
		return;
	/* Processes that still run must not get ahead of their records. */
	for (enum mc_stream stream = 0; stream < MC_STREAM_COUNT; stream++)
		mc_events_enable(samplers->events, stream, false);
	mc_events_read(samplers->events, UINT64_MAX, take_event, samplers);
	for (GList *link = samplers->processes.all.tail; link; link = link->prev)
		finish_process(samplers, link->data);
	mc_audit_close(&samplers->audit, samplers->collector, samplers->events, usage);
}

void mc_samplers_destroy(struct mc_samplers *samplers)
{
	if (samplers->accesses)
		mc_accesses_stop(samplers->accesses, NULL);
	g_clear_pointer(&samplers->events, mc_events_close);
	g_clear_pointer(&samplers->kallsyms, mc_kallsyms_free);
	for (GList *link = samplers->processes.all.tail; link; link = link->prev)
		mc_faults_finish(link->data);
	mc_audit_clear(&samplers->audit);
	mc_processes_clear(&samplers->processes);
	g_free(samplers);
}

/* Faults are recorded by default, so the recording goes on without them. Kernel time isn't. */
static bool open_events(struct mc_samplers *samplers, const struct mc_collector_options *options,
			pid_t child, GError **error)
{
	bool faults = tracks(options, MEMCALLER_KIND_FAULT);
	bool kernel = tracks(options, MEMCALLER_KIND_KERNEL);
	g_autofree char *obstacle = NULL;

	if (!faults && !kernel)
		return true;
	samplers->events = mc_events_open(child, faults, kernel);
	if (!samplers->events)
		obstacle = mc_perf_explain(kernel ? MEMCALLER_KIND_KERNEL : MEMCALLER_KIND_FAULT,
					   errno);
	if (obstacle && kernel)
		mc_fail(error, "%s", obstacle);
	else if (obstacle)
		mc_collector_notice(samplers->collector, "faults-forbidden", false,
				    "Page faults were not recorded: %s.", obstacle);
	else if (kernel)
		samplers->kallsyms = mc_kallsyms_load(MC_KALLSYMS, error);
	g_prefix_error(error, "can't sample the kernel: ");
	return !kernel || samplers->kallsyms;
}

static bool start(struct mc_samplers *samplers, const struct mc_collector_options *options,
		  pid_t child, GError **error)
{
	if (!open_events(samplers, options, child, error))
		return false;
	if (tracks(options, MEMCALLER_KIND_ACCESS)) {
		samplers->block_events_left = UINT64_MAX;
		samplers->accesses = mc_accesses_start(child, options->trace_dir, error);
		if (!samplers->accesses)
			return false;
	}
	if (!samplers->events)
		return samplers->accesses;
	mc_audit_begin(&samplers->audit, child);
	if (!samplers->events->registers)
		mc_collector_notice(samplers->collector, "samples-without-stacks", false,
				    "Page faults and kernel samples have an instruction but no "
				    "callers, because registers can't be sampled on this CPU and "
				    "kernel. A newer kernel may be able to.");
	else if (tracks(options, MEMCALLER_KIND_FAULT) &&
		 !mc_events_has(samplers->events, MC_STREAM_SPARSE_STACKS))
		mc_collector_notice(samplers->collector, "fault-stacks-too-large", false,
				    "Page faults have no callers, because the locked-memory limit "
				    "left no room for stacks. End other recordings, or raise "
				    "ulimit -l.");
	return true;
}

struct mc_samplers *mc_samplers_create(struct mc_collector *collector, pid_t child, GError **error)
{
	const struct mc_collector_options *options = &collector->options;
	struct mc_samplers *samplers = g_new(struct mc_samplers, 1);

	*samplers = (struct mc_samplers){
		.collector = collector,
		.block_events_left = DEFAULT_BLOCK_EVENTS,
		.dense_left = DENSE_ALLOWANCE,
	};
	mc_processes_init(&samplers->processes, options);
	mc_audit_init(&samplers->audit);
	if (start(samplers, options, child, error))
		return samplers;
	mc_samplers_destroy(samplers);
	return NULL;
}
