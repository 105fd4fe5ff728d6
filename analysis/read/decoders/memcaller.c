// SPDX-License-Identifier: MIT
/* The provider "memcaller", as docs/trace-format.md defines it. */
#include "read/decoders/events.h"

#define NAME(path) FIELD(path, .max = 256)
#define COUNT(path, ...) FIELD(path, .max = INT64_MAX, __VA_ARGS__)
/* NOLINTBEGIN(bugprone-macro-parentheses): a path must stay a member designator. */
#define STACK(path, frames_name, generation_name, end_name)                  \
	FIELD(path.frames, .name = frames_name, .max = MEMCALLER_MAX_DEPTH), \
		FIELD(path.generation, .name = generation_name),             \
		FIELD(path.end, .name = end_name, .max = MEMCALLER_STACK_UNREADABLE)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Format 1 may lack those that were added since. */
#define METRIC(id, field, ...)                                    \
	COUNT(totals.metrics[MC_METRIC_##id], .name = #field,     \
	      .optional = MC_METRIC_##id > MC_METRIC_TEMPORARY && \
			  MC_METRIC_##id != MC_METRIC_BYTES_ERROR),

static const struct mc_field free_fields[] = {
	FIELD(call.image), FIELD(call.tid), FIELD(call.address), FIELD(call.flags), { 0 },
};

static const struct mc_field call_fields[] = {
	FIELD(call.image),
	FIELD(call.tid),
	FIELD(call.address),
	FIELD(call.flags),
	NAME(call.op),
	FIELD(call.size),
	FIELD(call.source),
	COUNT(call.duration_ns),
	FIELD(call.scope),
	FIELD(caller),
	CONTEXT(call.thread, .name = "procname"),
	STACK(call.stack, "frames", "generation", "stack_end"),
	{ 0 },
};

static const struct mc_field totals_fields[] = {
	FIELD(totals.image),
	FIELD(totals.row),
	NAME(kind),
	NAME(totals.op),
	FIELD(totals.scope),
	FIELD(totals.tid),
	NAME(totals.thread),
	FIELD(totals.flags),
	FIELD(totals.first_bucket, .max = MEMCALLER_SIZE_BUCKETS),
	FIELD(totals.sizes, .max = MEMCALLER_SIZE_BUCKETS),
	FIELD(totals.kernel_stack),
	FIELD(totals.since_ns, .optional = true),
	STACK(totals.stack, "frames", "generation", "stack_end"),
	STACK(totals.owner, "owner", "owner_generation", "owner_end"),
	MEMCALLER_METRICS(METRIC){ 0 },
};
G_STATIC_ASSERT(G_N_ELEMENTS(totals_fields) <= MC_MAX_FIELDS);

static const struct mc_field string_fields[] = {
	FIELD(string.image),
	FIELD(string.id),
	FIELD(string.text),
	{ 0 },
};

static const struct mc_field batch_fields[] = {
	FIELD(batch.image),    FIELD(batch.since_ns),
	FIELD(batch.sequence), FIELD(batch.first),
	FIELD(batch.count),    FIELD(batch.flags),
	FIELD(batch.table),    FIELD(batch.columns),
	FIELD(batch.data),     { 0 },
};

static const struct mc_field block_fields[] = {
	FIELD(block.image),   FIELD(block.row),	 FIELD(block.time_ns),
	FIELD(block.address), FIELD(block.size), { 0 },
};

static const struct mc_field recording_fields[] = {
	FIELD(format),
	FIELD(recording.id),
	FIELD(recording.flags),
	FIELD(recording.processes),
	FIELD(recording.command),
	{ 0 },
};

static const struct mc_field process_fields[] = {
	FIELD(format),
	FIELD(process.image),
	FIELD(process.recording),
	FIELD(process.start_ns),
	FIELD(process.sample_bytes),
	FIELD(process.pid),
	FIELD(process.parent_pid),
	FIELD(process.kinds),
	NAME(process.host),
	NAME(process.machine),
	FIELD(process.path),
	COUNT(process.rows, .optional = true),
	{ 0 },
};

static const struct mc_field process_end_fields[] = {
	FIELD(process_end.image),
	COUNT(process_end.rows),
	COUNT(process_end.calls),
	FIELD(process_end.end_ns, .optional = true),
	{ 0 },
};

static const struct mc_field module_fields[] = {
	FIELD(module.image),
	FIELD(module.start),
	FIELD(module.end),
	FIELD(module.bias),
	FIELD(module.file_size),
	FIELD(module.file_mtime_ns),
	FIELD(module.path),
	FIELD(module.generation),
	FIELD(module.flags),
	FIELD(build_id, .max = UINT8_MAX),
	{ 0 },
};

static const struct mc_field fact_fields[] = { FIELD(process.image), { 0 } };

static const struct mc_field notice_fields[] = {
	FIELD(notice.lossy),
	FIELD(notice.message),
	FIELD(notice.id),
	{ 0 },
};

static void take_call(struct mc_decoders *decoders, struct mc_event *event)
{
	event->call.kind = event->type->kind;
	event->call.no_frees = !event->trace->has_frees;
	if (!event->call.stack.frames.length && event->caller)
		event->call.stack.frames = (struct mc_list){ &event->caller, 1 };
	mc_aggregator_call(decoders->aggregator, &event->call);
}

static void take_totals(struct mc_decoders *decoders, struct mc_event *event)
{
	int kind = mc_kind_find(event->kind);

	event->contradictory =
		kind < 0 || !event->totals.row ||
		event->totals.first_bucket + event->totals.sizes.length > MEMCALLER_SIZE_BUCKETS;
	event->totals.kind = kind;
	if (!event->contradictory)
		mc_aggregator_totals(decoders->aggregator, &event->totals);
}

static void take_module(struct mc_decoders *decoders, struct mc_event *event)
{
	event->contradictory = event->module.start > event->module.end;
	if (!event->contradictory)
		mc_aggregator_module(decoders->aggregator, &event->module, event->build_id);
}

/* These need no more than passing on. */
#define TAKE(name, function, ...)                                                     \
	static void take_##name(struct mc_decoders *decoders, struct mc_event *event) \
	{                                                                             \
		mc_aggregator_##function(decoders->aggregator, __VA_ARGS__);          \
	}

TAKE(free, release, &event->call)
TAKE(string, string, &event->string)
TAKE(batch, batch, &event->batch)
TAKE(block, block, &event->block)
TAKE(recording, recording, &event->recording)
TAKE(process, process, &event->process)
TAKE(process_end, process_end, &event->process_end)
TAKE(notice, notice, &event->notice)
TAKE(process_begin, fact, event->process.image, MC_FACT_PROCESS_BEGIN)
TAKE(process_exit, fact, event->process.image, MC_FACT_PROCESS_EXIT)
TAKE(filtered, fact, event->process.image, MC_FACT_FILTERED)

const struct mc_event_type *mc_own_event_type(const char *name)
{
	static const struct mc_event_type types[] = {
		{ "memcaller:copy", take_call, call_fields, .kind = MEMCALLER_KIND_COPY },
		{ "memcaller:fill", take_call, call_fields, .kind = MEMCALLER_KIND_FILL },
		{ "memcaller:heap", take_call, call_fields, .kind = MEMCALLER_KIND_HEAP },
		{ "memcaller:map", take_call, call_fields, .kind = MEMCALLER_KIND_MAP },
		{ "memcaller:io", take_call, call_fields, .kind = MEMCALLER_KIND_IO },
		{ "memcaller:free", take_free, .fields = free_fields },
		{ "memcaller:totals", take_totals, .fields = totals_fields },
		{ "memcaller:string", take_string, .fields = string_fields },
		{ "memcaller:batch", take_batch, .fields = batch_fields },
		{ "memcaller:block", take_block, .fields = block_fields },
		{ "memcaller:recording", take_recording, .fields = recording_fields },
		{ "memcaller:process", take_process, .fields = process_fields },
		{ "memcaller:process_end", take_process_end, .fields = process_end_fields },
		{ "memcaller:process_begin", take_process_begin, .fields = fact_fields },
		{ "memcaller:process_exit", take_process_exit, .fields = fact_fields },
		{ "memcaller:filtered", take_filtered, .fields = fact_fields },
		{ "memcaller:module", take_module, .fields = module_fields },
		{ "memcaller:notice", take_notice, .fields = notice_fields },
		{ 0 },
	};

	return mc_event_type_in(types, name);
}
