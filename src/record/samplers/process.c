/* SPDX-License-Identifier: MIT */
#include "record/samplers/process.h"

#include "record/samplers/faults.h"
#include "record/samplers/owners.h"
#include "common/proc.h"

/* Past this many, later threads share rows, as they do in the runtime. */
#define MOST_FINISHED_THREADS 64

static struct mc_unwind_tables *find_tables(void *context, uintptr_t address)
{
	struct mc_processes *processes = context;
	struct mc_sampled_module *module =
		mc_sampled_modules_find(processes->being_walked->modules, address);

	return module ? &module->tables : NULL;
}

void mc_processes_init(struct mc_processes *processes, const struct mc_collector_options *options)
{
	*processes = (struct mc_processes){
		.running = g_hash_table_new(NULL, NULL),
		.walker_memory = g_malloc0(mc_walker_size()),
		.depth = CLAMP(options->depth, 1, MEMCALLER_MAX_DEPTH),
		.per_call = options->per_call,
	};
	processes->walker = mc_walker_init(processes->walker_memory, find_tables, processes);
}

static void clear_process(void *data)
{
	struct mc_sampled_process *process = data;

	g_array_unref(process->blocks);
	mc_owners_free(process->owners);
	mc_faults_free(process->faults);
	mc_sampled_rows_free(process->rows);
	mc_sampled_modules_free(process->modules);
	g_ptr_array_unref(process->labels);
	g_hash_table_unref(process->threads);
}

void mc_processes_remove(struct mc_processes *processes, struct mc_sampled_process *process)
{
	g_queue_unlink(&processes->all, &process->link);
	/* Its children may keep it, but not all of its ancestors with it. */
	if (process->parent)
		g_rc_box_release_full(g_steal_pointer(&process->parent), clear_process);
	g_rc_box_release_full(process, clear_process);
}

void mc_processes_clear(struct mc_processes *processes)
{
	while (processes->all.head)
		mc_processes_remove(processes, processes->all.head->data);
	g_queue_clear(&processes->ended);
	g_hash_table_unref(processes->running);
	g_free(processes->walker_memory);
}

static struct mc_sampled_process *new_process(struct mc_processes *processes, pid_t pid,
					      uint64_t time_ns, struct mc_sampled_process *parent)
{
	struct mc_sampled_process *process = g_rc_box_new(struct mc_sampled_process);

	*process = (struct mc_sampled_process){
		.pid = pid,
		.began_ns = time_ns,
		.parent = parent ? g_rc_box_acquire(parent) : NULL,
		.threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.labels = g_ptr_array_new_with_free_func(g_free),
		.modules = mc_sampled_modules_new(parent ? parent->modules : NULL),
		.rows = mc_sampled_rows_new(),
		.faults = mc_faults_new(),
		.owners = mc_owners_new(),
		.blocks = g_array_new(FALSE, FALSE, sizeof(struct memcaller_block)),
		.link.data = process,
	};
	g_queue_push_tail_link(&processes->all, &process->link);
	return process;
}

static struct mc_sampled_process *running(const struct mc_processes *processes, pid_t pid)
{
	return g_hash_table_lookup(processes->running, GINT_TO_POINTER(pid));
}

static void end_process(struct mc_processes *processes, pid_t pid, uint64_t time_ns)
{
	struct mc_sampled_process *process = running(processes, pid);

	if (!process)
		return;
	g_hash_table_remove(processes->running, GINT_TO_POINTER(pid));
	process->ended_ns = time_ns;
	if (!process->image)
		g_queue_push_tail(&processes->ended, process);
}

static struct mc_sampled_process *begin_process(struct mc_processes *processes, pid_t pid,
						uint64_t time_ns, struct mc_sampled_process *parent)
{
	struct mc_sampled_process *process;

	end_process(processes, pid, time_ns);
	process = new_process(processes, pid, time_ns, parent);
	g_hash_table_insert(processes->running, GINT_TO_POINTER(pid), process);
	return process;
}

static struct mc_sampled_thread *thread_in(const struct mc_sampled_process *process, pid_t tid)
{
	return process ? g_hash_table_lookup(process->threads, GINT_TO_POINTER(tid)) : NULL;
}

struct mc_sampled_thread *mc_processes_thread(struct mc_processes *processes, pid_t pid, pid_t tid,
					      uint64_t time_ns)
{
	struct mc_sampled_process *process = running(processes, pid);
	struct mc_sampled_thread *thread = thread_in(process, tid);

	if (thread)
		return thread;
	thread = g_new0(struct mc_sampled_thread, 1);
	thread->process = process ? process : begin_process(processes, pid, time_ns, NULL);
	thread->self.tid = tid;
	g_hash_table_insert(thread->process->threads, GINT_TO_POINTER(tid), thread);
	return thread;
}

const struct mc_thread_label *mc_thread_label(struct mc_sampled_thread *thread)
{
	if (!thread->label && thread->process->finished_threads < MOST_FINISHED_THREADS) {
		thread->label = g_memdup2(&thread->self, sizeof(thread->self));
		g_ptr_array_add(thread->process->labels, thread->label);
	}
	return thread->label;
}

static void name_thread(struct mc_sampled_thread *thread, const char *name)
{
	g_strlcpy(thread->self.name, name, sizeof(thread->self.name));
	if (thread->label)
		*thread->label = thread->self;
}

static void on_fork(struct mc_processes *processes, const struct mc_task_record *record,
		    uint64_t time_ns)
{
	struct mc_sampled_process *parent = running(processes, record->parent_pid);
	struct mc_sampled_thread *creator = thread_in(parent, record->parent_tid), *thread;

	if (record->pid != record->parent_pid)
		begin_process(processes, record->pid, time_ns, parent);
	thread = mc_processes_thread(processes, record->pid, record->tid, time_ns);
	if (creator && creator != thread)
		name_thread(thread, creator->self.name);
}

static void on_name(struct mc_processes *processes, const struct mc_comm_record *record,
		    uint64_t time_ns)
{
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		begin_process(processes, record->pid, time_ns, NULL);
	name_thread(mc_processes_thread(processes, record->pid, record->tid, time_ns),
		    record->name);
}

static void on_exit_thread(struct mc_processes *processes, const struct mc_task_record *record,
			   uint64_t time_ns)
{
	struct mc_sampled_process *process = running(processes, record->pid);

	if (!process || !g_hash_table_remove(process->threads, GINT_TO_POINTER(record->tid)))
		return;
	process->finished_threads++;
	if (!g_hash_table_size(process->threads))
		end_process(processes, record->pid, time_ns);
}

static void on_mmap(struct mc_processes *processes, const struct mc_mmap_record *record,
		    uint64_t time_ns)
{
	struct mc_sampled_thread *thread =
		mc_processes_thread(processes, record->pid, record->tid, time_ns);

	mc_sampled_modules_map(thread->process->modules, record, time_ns);
}

void mc_processes_update(struct mc_processes *processes, const struct mc_ring_record *event)
{
	const void *record = event->record;

	switch (event->record->type) {
	case PERF_RECORD_FORK:
		on_fork(processes, record, event->time_ns);
		break;
	case PERF_RECORD_COMM:
		on_name(processes, record, event->time_ns);
		break;
	case PERF_RECORD_EXIT:
		on_exit_thread(processes, record, event->time_ns);
		break;
	case PERF_RECORD_MMAP2:
		on_mmap(processes, record, event->time_ns);
		break;
	default:
		break;
	}
}

/* One that has gone from another pid namespace can't tell its pid, but may be the only one. */
static struct mc_sampled_process *find_host(const struct mc_processes *processes,
					    const struct mc_image *image)
{
	struct mc_sampled_process *gone = NULL;
	unsigned int gone_count = 0;

	for (GList *link = processes->all.tail; link; link = link->prev) {
		struct mc_sampled_process *process = link->data;
		pid_t pid;

		if (process->image_began_ns || process->began_ns > image->identity.start_ns ||
		    (process->ended_ns && process->ended_ns < image->identity.start_ns))
			continue;
		pid = image->same_pid_namespace ? process->pid : mc_innermost_pid(process->pid);
		if (pid == image->identity.pid)
			return process;
		if (!pid && !gone_count++)
			gone = process;
	}
	return gone_count == 1 ? gone : NULL;
}

struct mc_sampled_process *mc_processes_attach(struct mc_processes *processes,
					       struct mc_image *image)
{
	struct mc_sampled_process *process = find_host(processes, image);

	if (!process) {
		process = new_process(processes, 0, image->identity.start_ns, NULL);
		process->ended_ns = image->identity.start_ns;
	} else if (process->ended_ns) {
		g_queue_remove(&processes->ended, process);
	}
	process->image = image;
	process->image_began_ns = MAX(image->identity.start_ns, 1);
	return process;
}

void mc_processes_detach(struct mc_processes *processes, struct mc_sampled_process *process)
{
	process->image = NULL;
	if (process->ended_ns)
		g_queue_push_tail(&processes->ended, process);
}

/* A return address is looked up less 1. */
static struct mc_sampled_module *module_of(struct mc_sampled_process *process, uintptr_t frame)
{
	return mc_sampled_modules_find(process->modules, frame - 1);
}

mc_stack_id mc_process_stack(struct mc_sampled_process *process,
			     const struct memcaller_stack *stack, uint64_t time_ns)
{
	struct memcaller_stack named = { .frames = stack->frames, .end = stack->end };

	while (named.depth < stack->depth) {
		struct mc_sampled_module *module = module_of(process, named.frames[named.depth++]);

		if (!module || module->mapped_ns > time_ns) {
			named.end = MEMCALLER_STACK_NO_MODULE;
			break;
		}
		named.generation = MAX(named.generation, module->event.generation);
		mc_sampled_modules_need(process->modules, module);
	}
	return mc_sampled_rows_stack(process->rows, &named);
}

mc_stack_id mc_process_brief_stack(struct mc_sampled_process *process, uint64_t ip,
				   uintptr_t caller, uint64_t time_ns)
{
	uintptr_t frames[] = { ip + 1, caller };
	struct memcaller_stack stack = { .frames = frames,
					 .depth = caller ? 2 : 1,
					 .end = MEMCALLER_STACK_UNREADABLE };

	return mc_process_stack(process, &stack, time_ns);
}

static bool passes_tracer(struct mc_sampled_process *process, const struct mc_walk *walk)
{
	for (unsigned int i = 0; i < walk->depth; i++) {
		const struct mc_sampled_module *module = module_of(process, walk->frames[i]);

		if (module && module->tracer)
			return true;
	}
	return false;
}

/* With only the dynamic loader beneath it, our code is running its constructor. */
static bool starts_runtime(struct mc_sampled_process *process, const struct mc_walk *walk)
{
	if (walk->end != MEMCALLER_STACK_COMPLETE && walk->end != MEMCALLER_STACK_NO_RULE)
		return false;
	for (unsigned int i = walk->depth; i--;) {
		const struct mc_sampled_module *module = module_of(process, walk->frames[i]);

		if (!module || !module->loader)
			return module && module->event.flags & MEMCALLER_MODULE_OWN &&
			       i + 1 < walk->depth;
	}
	return false;
}

struct mc_brief_walk mc_processes_walk_briefly(struct mc_processes *processes,
					       struct mc_sampled_process *process,
					       const struct mc_sample *sample)
{
	if (!sample->user.registers)
		return (struct mc_brief_walk){ 0 };
	processes->being_walked = process;
	return mc_walk_brief_sample(processes->walker, sample->ip, &sample->user);
}

struct mc_walked mc_processes_walk(struct mc_processes *processes,
				   struct mc_sampled_process *process,
				   const struct mc_stack_sample *sample)
{
	uintptr_t frames[MEMCALLER_MAX_DEPTH];
	struct mc_walk walk = { .frames = frames, .max_depth = processes->depth };
	struct memcaller_stack stack = { .frames = frames };
	struct mc_walked walked = { 0 };

	if (!sample->registers)
		return walked;
	processes->being_walked = process;
	mc_walk_sample(processes->walker, sample, &walk);
	stack.depth = walk.depth;
	stack.end = walk.end;
	/* In any other mode, a tracer in the program is the program's own. */
	walked.ours = (processes->per_call && passes_tracer(process, &walk)) ||
		      starts_runtime(process, &walk);
	walked.stack = mc_process_stack(process, &stack, UINT64_MAX);
	walked.overflow = !walked.stack;
	return walked;
}
