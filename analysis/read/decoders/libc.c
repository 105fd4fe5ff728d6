// SPDX-License-Identifier: MIT
/*
 * LTTng-UST's own libc wrapper. Its "ip" context is the return address, and the state dump and the
 * library events give the modules.
 */
#include <string.h>

#include "common/hash.h"
#include "read/decoders/events.h"

struct process {
	uint64_t id; /* first, as the key of the table */
	struct mc_raw_image *image;
	bool described;
	bool dumped;
	uint32_t generation;
	struct memcaller_module pending; /* waits for its build id if it has a path */
};

struct mc_libc_state {
	GHashTable *processes;
	bool said_no_ip;
	bool said_no_pid;
};

enum {
	PID,
	TID,
	IP,
	THREAD,
	PAYLOAD
};

#define CONTEXTS                                                          \
	FIELD("vpid", MC_NUMBER, INT32_MAX, true, MC_IN_CONTEXT),         \
		FIELD("vtid", MC_NUMBER, INT32_MAX, true, MC_IN_CONTEXT), \
		FIELD("ip", MC_NUMBER, 0, true, MC_IN_CONTEXT),           \
		FIELD("procname", MC_TEXT, 0, true, MC_IN_CONTEXT)

static int32_t pid_of(const struct mc_event *event)
{
	return mc_event_has(event, PID) ? (int32_t)NUMBER(PID) : event->trace->pid;
}

static struct process *process_of(struct mc_decoders *decoders, const struct mc_event *event)
{
	uint64_t id = mc_hash(event->trace->session, pid_of(event));
	struct process *process;

	if (!decoders->libc) {
		decoders->libc = g_new0(struct mc_libc_state, 1);
		decoders->libc->processes =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	}
	process = g_hash_table_lookup(decoders->libc->processes, &id);
	if (!process) {
		process = g_new0(struct process, 1);
		process->id = id;
		process->image = mc_aggregator_image(decoders->aggregator, id);
		g_hash_table_add(decoders->libc->processes, process);
	}
	return process;
}

static void warn_of_missing_contexts(struct mc_decoders *decoders, const struct mc_event *event)
{
	struct mc_libc_state *state = decoders->libc;

	if (!mc_event_has(event, IP) && !state->said_no_ip)
		mc_aggregator_warn(
			decoders->aggregator, "foreign-no-callers", false,
			"The libc wrapper's events have no callers. Record with "
			"'lttng add-context -u -t ip -t vpid -t vtid' and the "
			"'lttng_ust_statedump:*' events, or with memcaller for whole stacks.");
	if (!pid_of(event) && !state->said_no_pid)
		mc_aggregator_warn(
			decoders->aggregator, "foreign-no-pid", false,
			"The libc wrapper's events don't say their process, so all count as "
			"one. Record with 'lttng add-context -u -t vpid'.");
	state->said_no_ip |= !mc_event_has(event, IP);
	state->said_no_pid |= !pid_of(event);
}

/* A state dump alone doesn't make a process worth listing. */
static struct process *caller_of(struct mc_decoders *decoders, const struct mc_event *event)
{
	struct process *process = process_of(decoders, event);
	struct memcaller_process description = {
		.image = process->id,
		.pid = pid_of(event),
		.kinds = MC_KIND_BIT(MEMCALLER_KIND_HEAP),
		.host = event->trace->host,
		.path = TEXT(THREAD) ?: event->trace->program,
	};

	if (!process->described) {
		process->described = true;
		mc_aggregator_process(decoders->aggregator, &description);
		warn_of_missing_contexts(decoders, event);
	}
	return process;
}

enum {
	POINTER = PAYLOAD,
	SIZE,
	MEMBERS,
	OLD_POINTER,
	RESULT
};

static const struct mc_field free_fields[] = { CONTEXTS, FIELD("ptr"), { 0 } };

static const struct mc_field allocation_fields[] = {
	CONTEXTS,
	[POINTER] = FIELD("ptr|out_ptr"),
	[SIZE] = FIELD("size"),
	[MEMBERS] = FIELD("nmemb", .optional = true),
	[OLD_POINTER] = FIELD("in_ptr", .optional = true),
	[RESULT] = FIELD("result", .optional = true),
	{ 0 },
};

static void release(struct mc_decoders *decoders, const struct mc_event *event, uint64_t address)
{
	struct mc_aggregator_call call = { .tid = NUMBER(TID), .address = address };

	mc_aggregator_release(decoders->aggregator, caller_of(decoders, event)->image, &call);
}

static bool take_free(struct mc_decoders *decoders, const struct mc_event *event)
{
	release(decoders, event, NUMBER(POINTER));
	return true;
}

static bool take_allocation(struct mc_decoders *decoders, const struct mc_event *event)
{
	const struct process *process = caller_of(decoders, event);
	struct mc_aggregator_call call = {
		.kind = MEMCALLER_KIND_HEAP,
		.op = event->type->name,
		.scope = "",
		.thread = TEXT(THREAD),
		.tid = NUMBER(TID),
		.size = NUMBER(SIZE),
		.address = NUMBER(POINTER),
		.stack = { &NUMBER(IP), process->generation, NUMBER(IP) != 0 },
	};
	bool overflow = mc_event_has(event, MEMBERS) &&
			__builtin_mul_overflow(call.size, NUMBER(MEMBERS), &call.size);

	if (overflow || NUMBER(RESULT) || (!call.address && call.size))
		call.flags = MEMCALLER_CALL_FAILED;
	else if (NUMBER(OLD_POINTER))
		release(decoders, event, NUMBER(OLD_POINTER));
	mc_aggregator_call(decoders->aggregator, process->image, &call);
	return true;
}

static void enter_module(struct mc_decoders *decoders, struct process *process)
{
	if (process->pending.path)
		mc_aggregator_module(decoders->aggregator, &process->pending);
	g_free((char *)process->pending.path);
	process->pending = (struct memcaller_module){ 0 };
}

enum {
	BASE = PAYLOAD,
	LENGTH,
	PATH,
	IS_PIC,
	HAS_BUILD_ID,
	BUILD_ID = BASE + 1
};

static const struct mc_field no_fields[] = { CONTEXTS, { 0 } };

static const struct mc_field module_fields[] = {
	CONTEXTS,
	[BASE] = FIELD("baddr"),
	[LENGTH] = FIELD("memsz", .optional = true),
	[PATH] = FIELD("path", MC_TEXT, .optional = true),
	[IS_PIC] = FIELD("is_pic", .optional = true),
	[HAS_BUILD_ID] = FIELD("has_build_id", .optional = true),
	{ 0 },
};

static const struct mc_field build_id_fields[] = {
	CONTEXTS,
	[BASE] = FIELD("baddr"),
	[BUILD_ID] = FIELD("build_id", MC_LIST, UINT8_MAX),
	{ 0 },
};

static bool take_module(struct mc_decoders *decoders, const struct mc_event *event)
{
	struct process *process = process_of(decoders, event);
	bool fixed = mc_event_has(event, IS_PIC) && !NUMBER(IS_PIC);

	enter_module(decoders, process);
	process->pending = (struct memcaller_module){
		.image = process->id,
		.start = NUMBER(BASE),
		.end = mc_saturating_add(NUMBER(BASE), NUMBER(LENGTH)),
		.bias = fixed ? 0 : NUMBER(BASE),
		.path = g_strdup(TEXT(PATH)),
		.generation = process->generation,
	};
	if (!NUMBER(HAS_BUILD_ID))
		enter_module(decoders, process);
	return true;
}

static bool take_build_id(struct mc_decoders *decoders, const struct mc_event *event)
{
	struct process *process = process_of(decoders, event);
	uint8_t build_id[UINT8_MAX];

	if (process->pending.start == NUMBER(BASE)) {
		process->pending.build_id = build_id;
		process->pending.build_id_size = mc_list_read_bytes(LIST(BUILD_ID), build_id);
		enter_module(decoders, process);
	}
	return true;
}

/* From here on, another library may be at the address. */
static bool take_unload(struct mc_decoders *decoders, const struct mc_event *event)
{
	process_of(decoders, event)->generation++;
	return true;
}

/* A second dump may be of another program, since exec keeps the pid. */
static bool take_dump_start(struct mc_decoders *decoders, const struct mc_event *event)
{
	struct process *process = process_of(decoders, event);

	process->generation += process->dumped;
	process->dumped = true;
	return true;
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
	enter_module(decoders, process);
}

void mc_libc_finish(struct mc_decoders *decoders)
{
	if (!decoders->libc)
		return;
	g_hash_table_foreach(decoders->libc->processes, finish_process, decoders);
	g_hash_table_unref(decoders->libc->processes);
	g_clear_pointer(&decoders->libc, g_free);
}
