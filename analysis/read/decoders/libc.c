// SPDX-License-Identifier: MIT
/*
 * LTTng-UST's own libc wrapper. Its "ip" context is the return address, and the state dump and the
 * library events give the modules.
 */
#include <string.h>

#include "common/hash.h"
#include "read/decoders/events.h"

struct wrapped_process {
	uint64_t image;
	bool described;
	bool dumped;
	uint32_t generation;
	struct memcaller_module pending; /* waits for its build id if it has a path */
};

#define PID CONTEXT(context.pid, .name = "vpid", .absent = -1)
#define CALL_CONTEXTS                                                          \
	PID, CONTEXT(call.tid, .name = "vtid"), CONTEXT(caller, .name = "ip"), \
		CONTEXT(call.thread, .name = "procname")

static const struct mc_field free_fields[] = { CALL_CONTEXTS,
					       FIELD(call.source, .name = "ptr"),
					       { 0 } };

static const struct mc_field allocation_fields[] = {
	CALL_CONTEXTS,
	FIELD(call.address, .name = "ptr|out_ptr"),
	FIELD(call.size),
	FIELD(call.source, .name = "in_ptr", .optional = true),
	FIELD(members, .name = "nmemb", .optional = true, .absent = 1),
	FIELD(result, .optional = true),
	{ 0 },
};

static const struct mc_field module_fields[] = {
	PID,
	FIELD(module.start, .name = "baddr"),
	FIELD(memsz, .optional = true),
	FIELD(module.path, .optional = true),
	FIELD(is_pic, .optional = true, .absent = true),
	FIELD(has_build_id, .optional = true),
	{ 0 },
};

static const struct mc_field build_id_fields[] = {
	PID,
	FIELD(module.start, .name = "baddr"),
	FIELD(build_id, .max = UINT8_MAX),
	{ 0 },
};

static const struct mc_field no_fields[] = { PID, { 0 } };

static struct wrapped_process *process_of(struct mc_decoders *decoders, struct mc_event *event)
{
	if (event->context.pid < 0)
		event->context.pid = event->trace->pid;
	return mc_id_table_get(&decoders->libc_processes,
			       mc_mix(event->trace->session, event->context.pid),
			       sizeof(struct wrapped_process));
}

/* A state dump alone doesn't make a process worth listing, so its first call describes it. */
static struct wrapped_process *caller_of(struct mc_decoders *decoders, struct mc_event *event)
{
	struct wrapped_process *process = process_of(decoders, event);
	struct memcaller_process description = {
		.image = process->image,
		.pid = event->context.pid,
		.kinds = MC_KIND_BIT(MEMCALLER_KIND_HEAP),
		.host = event->trace->host,
		.path = event->call.thread ?: event->trace->program,
	};

	if (process->described)
		return process;
	process->described = true;
	mc_aggregator_process(decoders->aggregator, &description);
	if (!event->caller)
		mc_warn(decoders->warnings, "foreign-no-callers", false,
			"The libc wrapper's events have no callers. Record with "
			"'lttng add-context -u -t ip -t vpid -t vtid' and the "
			"'lttng_ust_statedump:*' events, or with memcaller for whole stacks.");
	if (!description.pid)
		mc_warn(decoders->warnings, "foreign-no-pid", false,
			"The libc wrapper's events don't say their process, so all count as "
			"one. Record with 'lttng add-context -u -t vpid'.");
	return process;
}

static void take_free(struct mc_decoders *decoders, struct mc_event *event)
{
	struct mc_call_event call = { .image = caller_of(decoders, event)->image,
				      .tid = event->call.tid,
				      .address = event->call.source };

	mc_aggregator_release(decoders->aggregator, &call);
}

static void take_allocation(struct mc_decoders *decoders, struct mc_event *event)
{
	const struct wrapped_process *process = caller_of(decoders, event);
	struct mc_call_event call = {
		.image = process->image,
		.kind = MEMCALLER_KIND_HEAP,
		.op = event->type->name,
		.thread = event->call.thread,
		.tid = event->call.tid,
		.address = event->call.address,
		.stack = { { &event->caller, event->caller != 0 },
			   .generation = process->generation },
	};

	if (__builtin_mul_overflow(event->call.size, event->members, &call.size) || event->result ||
	    (!call.address && call.size))
		call.flags = MEMCALLER_CALL_FAILED;
	else if (event->call.source)
		take_free(decoders, event);
	mc_aggregator_call(decoders->aggregator, &call);
}

static void enter_module(struct mc_decoders *decoders, struct wrapped_process *process,
			 struct mc_list build_id)
{
	if (process->pending.path)
		mc_aggregator_module(decoders->aggregator, &process->pending, build_id);
	g_free((char *)process->pending.path);
	process->pending = (struct memcaller_module){ 0 };
}

static void take_module(struct mc_decoders *decoders, struct mc_event *event)
{
	struct wrapped_process *process = process_of(decoders, event);

	enter_module(decoders, process, (struct mc_list){ 0 });
	process->pending = (struct memcaller_module){
		.image = process->image,
		.start = event->module.start,
		.end = mc_saturating_add(event->module.start, event->memsz),
		.bias = event->is_pic ? event->module.start : 0,
		.path = g_strdup(event->module.path),
		.generation = process->generation,
	};
	if (!event->has_build_id)
		enter_module(decoders, process, (struct mc_list){ 0 });
}

static void take_build_id(struct mc_decoders *decoders, struct mc_event *event)
{
	struct wrapped_process *process = process_of(decoders, event);

	if (process->pending.start == event->module.start)
		enter_module(decoders, process, event->build_id);
}

/* From here on, another library may be at the address. */
static void take_unload(struct mc_decoders *decoders, struct mc_event *event)
{
	process_of(decoders, event)->generation++;
}

/* A second dump may be of another program, since exec keeps the pid. */
static void take_dump_start(struct mc_decoders *decoders, struct mc_event *event)
{
	struct wrapped_process *process = process_of(decoders, event);

	process->generation += process->dumped;
	process->dumped = true;
}

const struct mc_event_type *mc_libc_event_type(const char *name)
{
	static const struct mc_event_type calls[] = {
		{ "malloc", take_allocation, .fields = allocation_fields },
		{ "calloc", take_allocation, .fields = allocation_fields },
		{ "realloc", take_allocation, .fields = allocation_fields },
		{ "memalign", take_allocation, .fields = allocation_fields },
		{ "posix_memalign", take_allocation, .fields = allocation_fields },
		{ "free", take_free, .fields = free_fields },
		{ 0 },
	};
	static const struct mc_event_type modules[] = {
		{ "lttng_ust_statedump:start", take_dump_start, .fields = no_fields },
		{ "lttng_ust_statedump:bin_info", take_module, .fields = module_fields },
		{ "lttng_ust_statedump:build_id", take_build_id, .fields = build_id_fields },
		{ "lttng_ust_lib:load", take_module, .fields = module_fields },
		{ "lttng_ust_lib:build_id", take_build_id, .fields = build_id_fields },
		{ "lttng_ust_lib:unload", take_unload, .fields = no_fields },
		{ "lttng_ust_dl:dlopen", take_module, .fields = module_fields },
		{ "lttng_ust_dl:build_id", take_build_id, .fields = build_id_fields },
		{ "lttng_ust_dl:dlclose", take_unload, .fields = no_fields },
		{ 0 },
	};

	if (g_str_has_prefix(name, "lttng_ust_libc:") || g_str_has_prefix(name, "ust_libc:"))
		return mc_event_type_in(calls, strchr(name, ':') + 1);
	return mc_event_type_in(modules, name);
}

static void finish_process(void *process, void *value G_GNUC_UNUSED, void *decoders)
{
	enter_module(decoders, process, (struct mc_list){ 0 });
}

void mc_libc_finish(struct mc_decoders *decoders)
{
	if (decoders->libc_processes)
		g_hash_table_foreach(decoders->libc_processes, finish_process, decoders);
	g_clear_pointer(&decoders->libc_processes, g_hash_table_unref);
}
