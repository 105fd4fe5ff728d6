/* SPDX-License-Identifier: MIT */
#include "record/samplers/private.h"

#include "common/proc.h"

#define NATIVE_ABI (sizeof(long) == 8 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32)

/* Past this many, later threads share rows, as they do in the runtime. */
#define MOST_FINISHED_THREADS 64

static struct mc_unwind_tables *find_tables(void *context, uintptr_t address)
{
	struct mc_processes *processes = context;

	return mc_sampled_modules_tables(&processes->being_walked->modules, address);
}

static void clear_process(void *data)
{
	struct mc_sampled_process *process = data;

	g_array_unref(process->blocks);
	mc_owners_clear(&process->owners);
	mc_sampled_rows_clear(&process->rows);
	mc_sampled_modules_clear(&process->modules);
	g_ptr_array_unref(process->labels);
}

void mc_processes_remove(struct mc_processes *processes, struct mc_sampled_process *process)
{
	g_queue_unlink(&processes->all, &process->link);
	/* Its children may keep it, but not all of its ancestors with it. */
	process->owners.parent = NULL;
	if (process->parent)
		g_rc_box_release_full(g_steal_pointer(&process->parent), clear_process);
	g_rc_box_release_full(process, clear_process);
}

void mc_processes_clear(struct mc_processes *processes)
{
	mc_perf_tasks_clear(&processes->tasks);
	while (processes->all.head)
		mc_processes_remove(processes, processes->all.head->data);
	g_hash_table_unref(processes->files);
	g_free(processes->walker);
}

static struct mc_perf_task *begin_process(struct mc_perf_tasks *tasks, struct mc_perf_task *forker,
					  uint64_t time_ns)
{
	struct mc_processes *processes = (struct mc_processes *)tasks;
	struct mc_sampled_process *parent = (struct mc_sampled_process *)forker;
	struct mc_sampled_process *process = g_rc_box_new(struct mc_sampled_process);

	*process = (struct mc_sampled_process){
		.task.began_ns = time_ns,
		.parent = parent ? g_rc_box_acquire(parent) : NULL,
		.labels = g_ptr_array_new_with_free_func(g_free),
		.blocks = g_array_new(FALSE, FALSE, sizeof(struct memcaller_block)),
		.link.data = process,
	};
	mc_sampled_modules_init(&process->modules, parent ? &parent->modules : NULL);
	mc_sampled_rows_init(&process->rows);
	mc_owners_init(&process->owners, parent ? &parent->owners : NULL, time_ns);
	g_queue_push_tail_link(&processes->all, &process->link);
	return &process->task;
}

void mc_processes_init(struct mc_processes *processes, const struct mc_collector_options *options)
{
	*processes = (struct mc_processes){
		.tasks = { begin_process, NULL, sizeof(struct mc_sampled_thread),
			   g_hash_table_new(NULL, NULL) },
		.files = mc_module_files_new(),
		.walker = mc_walker_init(g_malloc0(mc_walker_size()), find_tables, processes),
		.depth = CLAMP(options->depth, 1, MEMCALLER_MAX_DEPTH),
		.per_call = options->per_call,
	};
}

const struct mc_perf_thread *mc_thread_label(struct mc_sampled_thread *thread)
{
	if (!thread->label && thread->thread.task->ended_threads < MOST_FINISHED_THREADS) {
		thread->label = g_memdup2(&thread->thread, sizeof(thread->thread));
		g_ptr_array_add(mc_process_of(thread)->labels, thread->label);
	}
	return thread->label;
}

void mc_processes_update(struct mc_processes *processes, const struct mc_perf_record *record)
{
	struct mc_sampled_thread *thread = (void *)mc_perf_tasks_play(&processes->tasks, record);

	if (thread && thread->label)
		*thread->label = thread->thread;
	if (record->type == PERF_RECORD_MMAP2) {
		struct mc_perf_mmap mmap = mc_perf_mmap_parse(record);

		thread = (void *)mc_perf_thread(&processes->tasks, mmap.pid, mmap.tid,
						record->time_ns);
		mc_sampled_modules_map(&mc_process_of(thread)->modules, processes->files, &mmap,
				       record->time_ns);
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

		if (process->image_began_ns || process->task.began_ns > image->identity.start_ns ||
		    (process->task.ended_ns && process->task.ended_ns < image->identity.start_ns))
			continue;
		pid = image->same_pid_namespace ? process->task.pid
						: mc_innermost_pid(process->task.pid);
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
		mc_log("no sampled process matches process %d, so its samples count as unrecorded",
		       image->identity.pid);
		process = (void *)begin_process(&processes->tasks, NULL, image->identity.start_ns);
		process->task.ended_ns = image->identity.start_ns;
	}
	process->image = image;
	process->image_began_ns = MAX(image->identity.start_ns, 1);
	return process;
}

/* A return address is looked up less 1. */
static struct mc_sampled_module *module_of(struct mc_sampled_process *process, uintptr_t frame)
{
	return mc_sampled_modules_find(&process->modules, frame - 1);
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
		mc_sampled_modules_need(&process->modules, module);
	}
	return mc_sampled_rows_stack(&process->rows, &named);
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

/* It has no registers if the process's word size isn't ours. */
static struct mc_stack_sample user_state(const struct mc_perf_sample *sample)
{
	return (struct mc_stack_sample){
		.registers =
			sample->abi == NATIVE_ABI ? (const void *)sample->registers.next : NULL,
		.stack = sample->stack.next,
		.stack_size = sample->stack.left,
	};
}

struct mc_brief_walk mc_processes_walk_briefly(struct mc_processes *processes,
					       struct mc_sampled_process *process,
					       const struct mc_perf_sample *sample)
{
	struct mc_stack_sample user = user_state(sample);

	if (!user.registers)
		return (struct mc_brief_walk){ 0 };
	processes->being_walked = process;
	return mc_walk_brief_sample(processes->walker, sample->ip, &user);
}

static void log_cut(struct mc_sampled_process *process, const struct mc_walk *walk, size_t copied)
{
	const struct mc_sampled_module *module = module_of(process, walk->frames[walk->depth - 1]);

	mc_log("a sample of process %d ends after %u frames at %s+%#zx: %s (%zu bytes were copied)",
	       process->task.pid, walk->depth, module ? module->event.path : "no module",
	       (size_t)(walk->frames[walk->depth - 1] - (module ? module->event.bias : 0)),
	       walk->end == MEMCALLER_STACK_UNREADABLE ? "its caller is beyond the copy"
						       : "no unwind rule",
	       copied);
}

struct mc_walked mc_processes_walk(struct mc_processes *processes,
				   struct mc_sampled_process *process,
				   const struct mc_perf_sample *sample)
{
	struct mc_stack_sample user = user_state(sample);
	uintptr_t frames[MEMCALLER_MAX_DEPTH];
	struct mc_walk walk = { .frames = frames, .max_depth = processes->depth };
	struct memcaller_stack stack = { .frames = frames };
	struct mc_walked walked = { 0 };

	if (!user.registers)
		return walked;
	processes->being_walked = process;
	mc_walk_sample(processes->walker, &user, &walk);
	if (walk.depth && walk.end > MEMCALLER_STACK_DEPTH_LIMIT)
		log_cut(process, &walk, user.stack_size);
	stack.depth = walk.depth;
	stack.end = walk.end;
	/* In any other mode, a tracer in the program is the program's own. */
	walked.ours = (processes->per_call && passes_tracer(process, &walk)) ||
		      starts_runtime(process, &walk);
	walked.stack = mc_process_stack(process, &stack, UINT64_MAX);
	walked.overflow = !walked.stack;
	return walked;
}
