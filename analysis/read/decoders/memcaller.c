// SPDX-License-Identifier: MIT
/* The provider "memcaller", as docs/trace-format.md defines it. */
#include "read/decoders/events.h"

#define MAX_NAME 256
#define MAX_COUNT INT64_MAX

/* Every list of fields starts with these, and a stack is always three fields in a row. */
enum {
	IMAGE
};
enum {
	FRAMES,
	GENERATION,
	STACK_END,
	STACK_FIELDS
};

#define STACK(at, frames, generation, end)                              \
	[at] = FIELD(frames, MC_LIST, MEMCALLER_MAX_DEPTH),             \
	[(at) + GENERATION] = FIELD(generation, MC_NUMBER, UINT32_MAX), \
	[(at) + STACK_END] = FIELD(end, MC_NUMBER, MEMCALLER_STACK_UNREADABLE)

static struct mc_addresses read_stack(const struct mc_event *event, int at,
				      uint64_t frames[MEMCALLER_MAX_DEPTH])
{
	return (struct mc_addresses){ .frames = frames,
				      .depth = mc_list_read(LIST(at + FRAMES), frames),
				      .generation = NUMBER(at + GENERATION),
				      .end = NUMBER(at + STACK_END) };
}

/* A free has the first four. */
enum {
	CALL_TID = IMAGE + 1,
	CALL_ADDRESS,
	CALL_FLAGS,
	CALL_OP,
	CALL_SIZE,
	CALL_SOURCE,
	CALL_DURATION,
	CALL_SCOPE,
	CALL_CALLER,
	CALL_THREAD,
	CALL_STACK,
};

#define FREE_FIELDS                                                                \
	[IMAGE] = FIELD("image"), [CALL_TID] = FIELD("tid", MC_NUMBER, INT32_MAX), \
	[CALL_ADDRESS] = FIELD("address"), [CALL_FLAGS] = FIELD("flags", MC_NUMBER, UINT8_MAX)

static const struct mc_field free_fields[] = { FREE_FIELDS, { 0 } };

static const struct mc_field call_fields[] = {
	FREE_FIELDS,
	[CALL_OP] = FIELD("op", MC_TEXT, MAX_NAME),
	[CALL_SIZE] = FIELD("size"),
	[CALL_SOURCE] = FIELD("source"),
	[CALL_DURATION] = FIELD("duration_ns", MC_NUMBER, MAX_COUNT),
	[CALL_SCOPE] = FIELD("scope", MC_TEXT),
	[CALL_CALLER] = FIELD("caller"),
	[CALL_THREAD] = FIELD("procname", MC_TEXT, 0, true, MC_IN_CONTEXT),
	STACK(CALL_STACK, "frames", "generation", "stack_end"),
	{ 0 },
};

static bool take_call(struct mc_decoders *decoders, const struct mc_event *event)
{
	uint64_t frames[MEMCALLER_MAX_DEPTH];
	struct mc_aggregator_call call = {
		.kind = event->type->kind,
		.op = TEXT(CALL_OP),
		.scope = TEXT(CALL_SCOPE),
		.thread = TEXT(CALL_THREAD),
		.tid = NUMBER(CALL_TID),
		.flags = NUMBER(CALL_FLAGS),
		.no_frees = !event->trace->has_frees,
		.size = NUMBER(CALL_SIZE),
		.address = NUMBER(CALL_ADDRESS),
		.source = NUMBER(CALL_SOURCE),
		.duration_ns = NUMBER(CALL_DURATION),
		.stack = read_stack(event, CALL_STACK, frames),
	};

	if (!call.stack.depth && NUMBER(CALL_CALLER))
		frames[call.stack.depth++] = NUMBER(CALL_CALLER);
	mc_aggregator_call(decoders->aggregator,
			   mc_aggregator_image(decoders->aggregator, NUMBER(IMAGE)), &call);
	return true;
}

static bool take_free(struct mc_decoders *decoders, const struct mc_event *event)
{
	struct mc_aggregator_call call = { .tid = NUMBER(CALL_TID),
					   .flags = NUMBER(CALL_FLAGS),
					   .address = NUMBER(CALL_ADDRESS) };

	mc_aggregator_release(decoders->aggregator,
			      mc_aggregator_image(decoders->aggregator, NUMBER(IMAGE)), &call);
	return true;
}

enum {
	TOTALS_ROW = IMAGE + 1,
	TOTALS_KIND,
	TOTALS_OP,
	TOTALS_SCOPE,
	TOTALS_TID,
	TOTALS_THREAD,
	TOTALS_FLAGS,
	TOTALS_FIRST_BUCKET,
	TOTALS_SIZES,
	TOTALS_KERNEL_STACK,
	TOTALS_SINCE,
	TOTALS_STACK,
	TOTALS_OWNER = TOTALS_STACK + STACK_FIELDS,
	TOTALS_METRICS = TOTALS_OWNER + STACK_FIELDS,
};

/* Those after the first release's are optional. */
#define METRIC_FIELD(id, name, ...)                \
	[TOTALS_METRICS + MC_METRIC_##id] = FIELD( \
		#name, MC_NUMBER, MAX_COUNT,       \
		MC_METRIC_##id > MC_METRIC_TEMPORARY && MC_METRIC_##id != MC_METRIC_BYTES_ERROR),

static const struct mc_field totals_fields[] = {
	[IMAGE] = FIELD("image"),
	[TOTALS_ROW] = FIELD("row"),
	[TOTALS_KIND] = FIELD("kind", MC_TEXT, MAX_NAME),
	[TOTALS_OP] = FIELD("op", MC_TEXT, MAX_NAME),
	[TOTALS_SCOPE] = FIELD("scope", MC_TEXT),
	[TOTALS_TID] = FIELD("tid", MC_NUMBER, INT32_MAX),
	[TOTALS_THREAD] = FIELD("thread", MC_TEXT, MAX_NAME),
	[TOTALS_FLAGS] = FIELD("flags", MC_NUMBER, UINT8_MAX),
	[TOTALS_FIRST_BUCKET] = FIELD("first_bucket", MC_NUMBER, MEMCALLER_SIZE_BUCKETS),
	[TOTALS_SIZES] = FIELD("sizes", MC_LIST, MEMCALLER_SIZE_BUCKETS),
	[TOTALS_KERNEL_STACK] = FIELD("kernel_stack", MC_TEXT),
	[TOTALS_SINCE] = FIELD("since_ns", .optional = true),
	STACK(TOTALS_STACK, "frames", "generation", "stack_end"),
	STACK(TOTALS_OWNER, "owner", "owner_generation", "owner_end"),
	MEMCALLER_METRICS(METRIC_FIELD){ 0 },
};
G_STATIC_ASSERT(G_N_ELEMENTS(totals_fields) <= MC_MAX_FIELDS);

static bool define_row(struct mc_aggregator *aggregator, struct mc_raw_image *image,
		       const struct mc_event *event)
{
	uint64_t frames[MEMCALLER_MAX_DEPTH], owner[MEMCALLER_MAX_DEPTH];
	int kind = mc_kind_find(TEXT(TOTALS_KIND));
	struct mc_aggregator_row key = {
		.kind = kind,
		.op = TEXT(TOTALS_OP),
		.scope = TEXT(TOTALS_SCOPE),
		.kernel_stack = TEXT(TOTALS_KERNEL_STACK),
		.stack = read_stack(event, TOTALS_STACK, frames),
		.owner = read_stack(event, TOTALS_OWNER, owner),
	};

	if (kind >= 0)
		mc_aggregator_define_row(aggregator, image, NUMBER(TOTALS_ROW), &key);
	return kind >= 0;
}

static bool take_totals(struct mc_decoders *decoders, const struct mc_event *event)
{
	struct mc_raw_image *image = mc_aggregator_image(decoders->aggregator, NUMBER(IMAGE));
	uint64_t sizes[MEMCALLER_SIZE_BUCKETS];
	struct mc_aggregator_counts counts = {
		.row = NUMBER(TOTALS_ROW),
		.since_ns = NUMBER(TOTALS_SINCE),
		.thread = TEXT(TOTALS_THREAD),
		.tid = NUMBER(TOTALS_TID),
		.flags = NUMBER(TOTALS_FLAGS),
		.sizes = { sizes, NUMBER(TOTALS_FIRST_BUCKET),
			   mc_list_read(LIST(TOTALS_SIZES), sizes) },
	};

	if (!counts.row || counts.sizes.first + counts.sizes.length > MEMCALLER_SIZE_BUCKETS)
		return false;
	for (int metric = 0; metric < MC_METRIC_COUNT; metric++)
		counts.metrics[metric] = NUMBER(TOTALS_METRICS + metric);
	return mc_aggregator_count(decoders->aggregator, image, &counts) ||
	       (define_row(decoders->aggregator, image, event) &&
		mc_aggregator_count(decoders->aggregator, image, &counts));
}

static const struct mc_field string_fields[] = {
	FIELD("image"),
	FIELD("id", MC_NUMBER, UINT32_MAX),
	FIELD("text", MC_TEXT),
	{ 0 },
};

static bool take_string(struct mc_decoders *decoders, const struct mc_event *event)
{
	enum {
		ID = IMAGE + 1,
		VALUE
	};
	struct memcaller_string string = { NUMBER(IMAGE), NUMBER(ID), TEXT(VALUE) };

	mc_aggregator_string(decoders->aggregator, &string);
	return true;
}

static const struct mc_field batch_fields[] = {
	FIELD("image"),
	FIELD("since_ns"),
	FIELD("sequence", MC_NUMBER, UINT32_MAX),
	FIELD("first", MC_NUMBER, UINT32_MAX),
	FIELD("count", MC_NUMBER, UINT32_MAX),
	FIELD("flags", MC_NUMBER, UINT8_MAX),
	FIELD("table", MC_TEXT),
	FIELD("columns", MC_TEXT),
	FIELD("data", MC_TEXT),
	{ 0 },
};

static bool take_batch(struct mc_decoders *decoders, const struct mc_event *event)
{
	enum {
		SINCE = IMAGE + 1,
		SEQUENCE,
		FIRST,
		COUNT,
		FLAGS,
		TABLE,
		COLUMNS,
		DATA
	};
	struct memcaller_batch batch = { NUMBER(IMAGE), NUMBER(SINCE), NUMBER(SEQUENCE),
					 NUMBER(FIRST), NUMBER(COUNT), NUMBER(FLAGS),
					 TEXT(TABLE),	TEXT(COLUMNS), TEXT(DATA) };

	mc_aggregator_batch(decoders->aggregator, &batch);
	return true;
}

static const struct mc_field block_fields[] = {
	FIELD("image"), FIELD("row"), FIELD("time_ns"), FIELD("address"), FIELD("size"), { 0 },
};

static bool take_block(struct mc_decoders *decoders, const struct mc_event *event)
{
	enum {
		ROW = IMAGE + 1,
		TIME,
		ADDRESS,
		SIZE
	};
	struct memcaller_block block = { NUMBER(IMAGE), NUMBER(ROW), NUMBER(TIME), NUMBER(ADDRESS),
					 NUMBER(SIZE) };

	mc_aggregator_block(decoders->aggregator, &block);
	return true;
}

static const struct mc_field recording_fields[] = {
	FIELD("id"),	    FIELD("flags", MC_NUMBER, UINT8_MAX),
	FIELD("processes"), FIELD("command", MC_TEXT),
	FIELD("format"),    { 0 },
};

static bool take_recording(struct mc_decoders *decoders, const struct mc_event *event)
{
	enum {
		ID,
		FLAGS,
		PROCESSES,
		COMMAND
	};
	struct memcaller_recording recording = { .id = NUMBER(ID),
						 .flags = NUMBER(FLAGS),
						 .processes = NUMBER(PROCESSES),
						 .command = TEXT(COMMAND) };

	mc_aggregator_recording(decoders->aggregator, &recording);
	return true;
}

static const struct mc_field process_fields[] = {
	FIELD("image"),
	FIELD("recording"),
	FIELD("start_ns"),
	FIELD("sample_bytes"),
	FIELD("pid", MC_NUMBER, INT32_MAX),
	FIELD("parent_pid", MC_NUMBER, INT32_MAX),
	FIELD("kinds", MC_NUMBER, UINT32_MAX),
	FIELD("host", MC_TEXT, MAX_NAME),
	FIELD("machine", MC_TEXT, MAX_NAME),
	FIELD("path", MC_TEXT),
	FIELD("rows", MC_NUMBER, MAX_COUNT, true),
	FIELD("format"),
	{ 0 },
};

static bool take_process(struct mc_decoders *decoders, const struct mc_event *event)
{
	enum {
		RECORDING = IMAGE + 1,
		START,
		SAMPLE,
		PID,
		PARENT,
		KINDS,
		HOST,
		MACHINE,
		PATH,
		ROWS
	};
	struct memcaller_process process = {
		.image = NUMBER(IMAGE),
		.recording = NUMBER(RECORDING),
		.start_ns = NUMBER(START),
		.sample_bytes = NUMBER(SAMPLE),
		.pid = NUMBER(PID),
		.parent_pid = NUMBER(PARENT),
		.kinds = NUMBER(KINDS),
		.host = TEXT(HOST),
		.machine = TEXT(MACHINE),
		.rows = NUMBER(ROWS),
		.path = TEXT(PATH),
	};

	mc_aggregator_process(decoders->aggregator, &process);
	return true;
}

static const struct mc_field process_end_fields[] = {
	FIELD("image"),
	FIELD("rows", MC_NUMBER, MAX_COUNT),
	FIELD("calls", MC_NUMBER, MAX_COUNT),
	FIELD("end_ns", .optional = true),
	{ 0 },
};

static bool take_process_end(struct mc_decoders *decoders, const struct mc_event *event)
{
	enum {
		ROWS = IMAGE + 1,
		CALLS,
		END
	};
	struct memcaller_process_end end = { NUMBER(IMAGE), NUMBER(ROWS), NUMBER(CALLS),
					     NUMBER(END) };

	mc_aggregator_process_end(decoders->aggregator, &end);
	return true;
}

static const struct mc_field module_fields[] = {
	FIELD("image"),
	FIELD("start"),
	FIELD("end"),
	FIELD("bias"),
	FIELD("file_size"),
	FIELD("file_mtime_ns"),
	FIELD("path", MC_TEXT),
	FIELD("build_id", MC_LIST, UINT8_MAX),
	FIELD("generation", MC_NUMBER, UINT32_MAX),
	FIELD("flags", MC_NUMBER, UINT8_MAX),
	{ 0 },
};

static bool take_module(struct mc_decoders *decoders, const struct mc_event *event)
{
	enum {
		START = IMAGE + 1,
		END,
		BIAS,
		SIZE,
		MTIME,
		PATH,
		BUILD_ID,
		LOADED,
		FLAGS
	};
	uint8_t build_id[UINT8_MAX];
	struct memcaller_module module = {
		.image = NUMBER(IMAGE),
		.start = NUMBER(START),
		.end = NUMBER(END),
		.bias = NUMBER(BIAS),
		.file_size = NUMBER(SIZE),
		.file_mtime_ns = NUMBER(MTIME),
		.path = TEXT(PATH),
		.build_id = build_id,
		.build_id_size = mc_list_read_bytes(LIST(BUILD_ID), build_id),
		.generation = NUMBER(LOADED),
		.flags = NUMBER(FLAGS),
	};

	if (module.start > module.end)
		return false;
	mc_aggregator_module(decoders->aggregator, &module);
	return true;
}

static const struct mc_field fact_fields[] = { FIELD("image"), { 0 } };

#define TAKE_FACT(name, fact)                                                               \
	static bool take_##name(struct mc_decoders *decoders, const struct mc_event *event) \
	{                                                                                   \
		mc_aggregator_fact(decoders->aggregator, NUMBER(IMAGE), fact);              \
		return true;                                                                \
	}

TAKE_FACT(process_begin, MC_FACT_PROCESS_BEGIN)
TAKE_FACT(process_exit, MC_FACT_PROCESS_EXIT)
TAKE_FACT(filtered, MC_FACT_FILTERED)

static const struct mc_field notice_fields[] = {
	FIELD("lossy"),
	FIELD("message", MC_TEXT),
	FIELD("id", MC_TEXT),
	{ 0 },
};

static bool take_notice(struct mc_decoders *decoders, const struct mc_event *event)
{
	enum {
		LOSSY,
		MESSAGE,
		ID
	};

	mc_aggregator_notice(decoders->aggregator,
			     &(struct memcaller_notice){ .id = TEXT(ID),
							 .message = TEXT(MESSAGE),
							 .lossy = NUMBER(LOSSY) != 0 });
	return true;
}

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
