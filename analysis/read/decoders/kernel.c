// SPDX-License-Identifier: MIT
/*
 * LTTng's kernel tracer: the kernel's own allocations by call site, and the system calls that map
 * and transfer. A system call is two events, which are paired by thread. Without a "tid" context,
 * the scheduler's events say which thread each CPU runs.
 */
#include <string.h>

#include "common/hash.h"
#include "read/decoders/events.h"

#define MAX_ERRNO 4095
#define NAME_SIZE 17

struct thread {
	uint64_t id;
	struct mc_trace_info trace;
	int32_t tid; /* 0 until the scheduler names a CPU's thread */
	int32_t pid;
	char name[NAME_SIZE];
	bool described;
	uint64_t program_break; /* kept in the process's first thread */
	/* The system call that it is in, if one of ours. */
	const struct mc_event_type *call;
	uint64_t size;
	uint64_t cpu_ns;
	struct mc_moment running_since;
	bool timed; /* its time off the CPU is known */
};

struct cpu {
	uint64_t id;
	struct thread *thread;
	bool scheduled; /* the scheduler's events are there */
};

struct mc_kernel_state {
	GHashTable *threads;
	GHashTable *cpus;
	uint64_t heap_session; /* the latest trace whose kernel was described */
	bool has_heap;
	bool paired_by_cpu;
	bool scheduled;
	bool returned;
	bool unreturned;
};

#define CONTEXTS                                                                        \
	FIELD(cpu_id, .optional = true, .scope = MC_IN_PACKET),                         \
		CONTEXT(context.tid, .absent = -1), CONTEXT(context.pid, .absent = -1), \
		CONTEXT(context.name, .name = "procname")

static const struct mc_field entry_fields[] = {
	CONTEXTS,
	FIELD(call.size, .name = "new_len|len|len_in|brk", .optional = true),
	{ 0 },
};

static const struct mc_field exit_fields[] = { CONTEXTS, FIELD(result, .name = "ret"), { 0 } };

static const struct mc_field switch_fields[] = {
	CONTEXTS,
	FIELD(tasks[0].tid, .name = "prev_tid"),
	FIELD(tasks[0].name, .name = "prev_comm"),
	FIELD(tasks[1].tid, .name = "next_tid"),
	FIELD(tasks[1].name, .name = "next_comm"),
	{ 0 },
};

static const struct mc_field task_fields[] = {
	FIELD(tasks[0].tid, .name = "child_tid|tid"),
	FIELD(tasks[0].pid, .name = "child_pid|pid", .optional = true),
	FIELD(tasks[0].name, .name = "child_comm|name"),
	{ 0 },
};

static const struct mc_field free_fields[] = { CONTEXTS,
					       FIELD(call.address, .name = "ptr"),
					       { 0 } };

static const struct mc_field allocation_fields[] = {
	CONTEXTS,
	FIELD(call.address, .name = "ptr"),
	FIELD(caller, .name = "call_site"),
	FIELD(call.size, .name = "bytes_req"),
	{ 0 },
};

static struct mc_kernel_state *state_of(struct mc_decoders *decoders)
{
	return decoders->kernel ?: (decoders->kernel = g_new0(struct mc_kernel_state, 1));
}

/* A negative number stands for whatever a CPU runs before the scheduler first names it. */
static struct thread *find_thread(struct mc_decoders *decoders, const struct mc_trace_info *trace,
				  int64_t number)
{
	struct thread *thread = mc_id_table_get(&state_of(decoders)->threads,
						mc_mix(~trace->session, number), sizeof(*thread));

	thread->trace = *trace;
	thread->tid = MAX(number, 0);
	return thread;
}

static struct cpu *cpu_of(struct mc_decoders *decoders, const struct mc_event *event)
{
	struct cpu *cpu =
		mc_id_table_get(&state_of(decoders)->cpus,
				mc_mix(event->trace->session, event->cpu_id), sizeof(*cpu));

	if (!cpu->thread)
		cpu->thread = find_thread(decoders, event->trace, -1 - (int64_t)event->cpu_id);
	return cpu;
}

static struct thread *thread_of(struct mc_decoders *decoders, const struct mc_event *event)
{
	struct thread *thread = event->context.tid >= 0
					? find_thread(decoders, event->trace, event->context.tid)
					: cpu_of(decoders, event)->thread;

	if (event->context.pid >= 0 && thread->tid)
		thread->pid = event->context.pid;
	if (event->context.name)
		g_strlcpy(thread->name, event->context.name, NAME_SIZE);
	return thread;
}

static struct thread *leader_of(struct mc_decoders *decoders, struct thread *thread)
{
	return thread->pid ? find_thread(decoders, &thread->trace, thread->pid) : thread;
}

static uint64_t image_of(struct mc_decoders *decoders, struct thread *leader)
{
	struct memcaller_process process = {
		.image = mc_mix(~leader->trace.session, leader->tid),
		.pid = leader->tid,
		.host = leader->trace.host,
		.path = leader->name,
	};

	if (!leader->described)
		mc_aggregator_process(decoders->aggregator, &process);
	leader->described = *leader->name;
	return process.image;
}

static uint64_t move_break(struct thread *leader, uint64_t asked, uint64_t now)
{
	uint64_t old = leader->program_break;

	leader->program_break = now;
	/* A new program begins by asking where its break is. */
	return !old || !asked ? 0 : MAX(old, now) - MIN(old, now);
}

/* "result" is NULL if the trace lacks the call's return. */
static void end_call(struct mc_decoders *decoders, struct thread *thread, const uint64_t *result)
{
	struct thread *leader = leader_of(decoders, thread);
	const struct mc_event_type *type = g_steal_pointer(&thread->call);
	struct mc_call_event call = {
		.image = image_of(decoders, leader),
		.kind = type->kind,
		.op = type->op ?: type->name,
		.thread = thread->name,
		.tid = thread->tid,
		.size = thread->size,
		.duration_ns = thread->timed && result ? thread->cpu_ns : 0,
	};

	if (result && *result >= (uint64_t)-MAX_ERRNO)
		call.flags = MEMCALLER_CALL_FAILED;
	else if (!strcmp(call.op, "brk"))
		call.size = result ? move_break(leader, thread->size, *result) : 0;
	else if (call.kind == MEMCALLER_KIND_IO)
		call.size = result && !g_str_has_suffix(call.op, "mmsg") ? *result : 0;
	decoders->kernel->unreturned |= !result && call.kind == MEMCALLER_KIND_IO;
	if (g_str_has_suffix(call.op, "mmsg"))
		mc_warn(decoders->warnings, "kernel-no-bytes", false,
			"A kernel trace doesn't say how many bytes %s moved.", call.op);
	mc_aggregator_call(decoders->aggregator, &call);
}

static void stop_clock(struct thread *thread, const struct mc_moment *now)
{
	thread->cpu_ns += MAX(now->ns - thread->running_since.ns, 0);
	thread->running_since = *now;
}

static void take_entry(struct mc_decoders *decoders, struct mc_event *event)
{
	struct thread *thread = thread_of(decoders, event);

	if (thread->call)
		end_call(decoders, thread, NULL);
	thread->call = event->type->name ? event->type : NULL;
	thread->size = event->call.size;
	thread->cpu_ns = 0;
	thread->running_since = *event->now;
	thread->timed = cpu_of(decoders, event)->scheduled;
}

static void take_exit(struct mc_decoders *decoders, struct mc_event *event)
{
	struct thread *thread = thread_of(decoders, event);

	decoders->kernel->returned = true;
	if (!thread->call)
		return;
	decoders->kernel->paired_by_cpu |= !thread->tid;
	stop_clock(thread, event->now);
	end_call(decoders, thread, &event->result);
}

static void take_switch(struct mc_decoders *decoders, struct mc_event *event)
{
	struct cpu *cpu = cpu_of(decoders, event);
	struct thread *previous = find_thread(decoders, event->trace, event->tasks[0].tid);
	struct thread *next = find_thread(decoders, event->trace, event->tasks[1].tid);

	if (!cpu->scheduled && cpu->thread->call && !previous->call) {
		previous->call = g_steal_pointer(&cpu->thread->call);
		previous->size = cpu->thread->size;
		previous->timed = false;
	}
	g_strlcpy(previous->name, event->tasks[0].name, NAME_SIZE);
	g_strlcpy(next->name, event->tasks[1].name, NAME_SIZE);
	stop_clock(previous, event->now);
	next->running_since = *event->now;
	cpu->thread = next;
	cpu->scheduled = decoders->kernel->scheduled = true;
}

static void take_task(struct mc_decoders *decoders, struct mc_event *event)
{
	struct thread *thread = find_thread(decoders, event->trace, event->tasks[0].tid);

	thread->pid = event->tasks[0].pid;
	thread->program_break = 0;
	g_strlcpy(thread->name, event->tasks[0].name, NAME_SIZE);
}

/* One heap serves every process, so it is a process of its own. */
static uint64_t heap_of(struct mc_decoders *decoders, const struct mc_event *event)
{
	struct mc_kernel_state *state = state_of(decoders);
	struct memcaller_process process = { .image = mc_mix(~event->trace->session, INT64_MIN),
					     .host = event->trace->host,
					     .path = MC_KERNEL_PATH };
	struct memcaller_module all = { process.image, .end = UINT64_MAX, .path = MC_KERNEL_PATH };

	if (!state->has_heap || state->heap_session != event->trace->session) {
		mc_aggregator_process(decoders->aggregator, &process);
		state->heap_session = event->trace->session;
		state->has_heap = true;
		mc_aggregator_module(decoders->aggregator, &all, (struct mc_list){ 0 });
	}
	return process.image;
}

static void take_allocation(struct mc_decoders *decoders, struct mc_event *event)
{
	const struct thread *thread = thread_of(decoders, event);
	struct mc_call_event call = {
		.image = heap_of(decoders, event),
		.kind = MEMCALLER_KIND_HEAP,
		.op = event->type->op,
		.thread = thread->name,
		.tid = thread->tid,
		.flags = event->call.address ? 0 : MEMCALLER_CALL_FAILED,
		.size = event->call.size,
		.address = event->call.address,
		.stack = { .frames = { &event->caller, 1 } },
	};

	mc_aggregator_call(decoders->aggregator, &call);
}

static void take_free(struct mc_decoders *decoders, struct mc_event *event)
{
	struct mc_call_event call = { .image = heap_of(decoders, event),
				      .tid = thread_of(decoders, event)->tid,
				      .address = event->call.address };

	mc_aggregator_release(decoders->aggregator, &call);
}

/* clang-format off */
#define MAP(name, op) { name, take_entry, entry_fields, MEMCALLER_KIND_MAP, op }
#define IO(name, op) { name, take_entry, entry_fields, MEMCALLER_KIND_IO, op }
/* clang-format on */

static const struct mc_event_type system_calls[] = {
	MAP("mmap", NULL),
	MAP("mmap2", "mmap"),
	MAP("mmap_pgoff", "mmap"),
	MAP("munmap", NULL),
	MAP("mprotect", NULL),
	MAP("pkey_mprotect", "mprotect"),
	MAP("brk", NULL),
	MAP("mremap", NULL),
	MAP("madvise", NULL),
	IO("read", NULL),
	IO("write", NULL),
	IO("pread64", "pread"),
	IO("pwrite64", "pwrite"),
	IO("readv", NULL),
	IO("writev", NULL),
	IO("preadv", NULL),
	IO("pwritev", NULL),
	IO("preadv2", "preadv"),
	IO("pwritev2", "pwritev"),
	IO("recv", NULL),
	IO("recvfrom", NULL),
	IO("recvmsg", NULL),
	IO("recvmmsg", NULL),
	IO("recvmmsg_time32", "recvmmsg"),
	IO("recvmmsg_time64", "recvmmsg"),
	IO("send", NULL),
	IO("sendto", NULL),
	IO("sendmsg", NULL),
	IO("sendmmsg", NULL),
	{ 0 },
};

static const struct mc_event_type others[] = {
	{ "kmem_kmalloc", take_allocation, allocation_fields, .op = "kmalloc" },
	{ "kmem_kmalloc_node", take_allocation, allocation_fields, .op = "kmalloc" },
	{ "kmem_cache_alloc", take_allocation, allocation_fields, .op = "kmem_cache_alloc" },
	{ "kmem_cache_alloc_node", take_allocation, allocation_fields, .op = "kmem_cache_alloc" },
	{ "kmem_kfree", take_free, .fields = free_fields },
	{ "kmem_cache_free", take_free, .fields = free_fields },
	{ "sched_switch", take_switch, .fields = switch_fields },
	{ "sched_process_fork", take_task, .fields = task_fields },
	{ "lttng_statedump_process_state", take_task, .fields = task_fields },
	{ "exit_syscall", take_exit, .fields = exit_fields },
	{ 0 },
};

static const char *after_prefix(const char *name, const char *prefix)
{
	return g_str_has_prefix(name, prefix) ? name + strlen(prefix) : NULL;
}

const struct mc_event_type *mc_kernel_event_type(const char *name)
{
	/* Any other system call shows that the thread's last one is over. */
	static const struct mc_event_type other_entry = { NULL, take_entry,
							  .fields = entry_fields };
	const char *call;

	name = after_prefix(name, "compat_") ?: name;
	call = after_prefix(name, "syscall_entry_") ?: after_prefix(name, "sys_");
	if (call)
		return mc_event_type_in(system_calls, call) ?: &other_entry;
	call = after_prefix(name, "syscall_exit_");
	if (call && mc_event_type_in(system_calls, call))
		name = "exit_syscall";
	return mc_event_type_in(others, name);
}

void mc_kernel_finish(struct mc_decoders *decoders)
{
	struct mc_kernel_state *state = decoders->kernel;
	g_autoptr(GList) threads =
		state && state->threads ? g_hash_table_get_keys(state->threads) : NULL;

	if (!state)
		return;
	for (GList *link = threads; link; link = link->next) {
		struct thread *thread = link->data;

		if (!thread->call)
			continue;
		mc_aggregator_advance(decoders->aggregator, &thread->running_since);
		end_call(decoders, thread, NULL);
	}
	if (state->unreturned && !state->returned)
		mc_warn(decoders->warnings, "kernel-no-returns", true,
			"The kernel trace lacks the system calls' returns, and so the bytes "
			"that they moved. Record with 'lttng enable-event -k --syscall'.");
	if (state->paired_by_cpu && !state->scheduled)
		mc_warn(decoders->warnings, "kernel-no-threads", true,
			"The kernel trace doesn't say which thread runs, so a system call that "
			"waited may lack its bytes or have another's. Record with "
			"'lttng add-context -k -t tid -t pid', or enable sched_switch.");
	g_clear_pointer(&state->threads, g_hash_table_unref);
	g_clear_pointer(&state->cpus, g_hash_table_unref);
	g_clear_pointer(&decoders->kernel, g_free);
}
