// SPDX-License-Identifier: MIT
#include "read/perf-data/perf-record.h"

#include <stddef.h>

/* These are newer than some kernel headers. */
#define SAMPLE_WEIGHT_STRUCT (1U << 24)
#define FORMAT_LOST (1U << 4)
#define BRANCH_HW_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)

/* The bit fields follow read_format. */
#define FLAGS_OFFSET (offsetof(struct perf_event_attr, read_format) + 8)
#define FLAG_SAMPLE_ID_ALL 18
#define FLAG_USE_CLOCKID 25
#define LINUX_CLOCK_MONOTONIC 1

#define ATTR_FIELD(attr, name)                                            \
	mc_cursor_number_at(attr, offsetof(struct perf_event_attr, name), \
			    sizeof(((struct perf_event_attr *)NULL)->name))

/* Big-endian compilers fill bit fields from the top. */
static bool has_flag(struct mc_cursor attr, unsigned int bit)
{
	return mc_cursor_number_at(attr, FLAGS_OFFSET, 8) >> (attr.big_endian ? 63 - bit : bit) & 1;
}

struct mc_perf_event mc_perf_event_parse(struct mc_cursor attr)
{
	return (struct mc_perf_event){
		.sample_type = ATTR_FIELD(attr, sample_type),
		.read_format = ATTR_FIELD(attr, read_format),
		.branch_sample_type = ATTR_FIELD(attr, branch_sample_type),
		.user_registers = ATTR_FIELD(attr, sample_regs_user),
		.timed_records = has_flag(attr, FLAG_SAMPLE_ID_ALL),
		.monotonic = has_flag(attr, FLAG_USE_CLOCKID) &&
			     ATTR_FIELD(attr, clockid) == LINUX_CLOCK_MONOTONIC,
	};
}

static size_t words_of(const struct mc_perf_event *event, uint64_t fields)
{
	return __builtin_popcountll(event->sample_type & fields);
}

/* A sample has the field after those before it. Other records end with it and those after it. */
static uint64_t common_field(const struct mc_perf_record *record, const struct mc_perf_event *event,
			     uint64_t field, uint64_t before, uint64_t after)
{
	size_t from_end = 8 * (1 + words_of(event, after));

	if (!(event->sample_type & field))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		return mc_cursor_number_at(record->body, 8 * words_of(event, before), 8);
	if (!event->timed_records || record->body.left < from_end)
		return 0;
	return mc_cursor_number_at(record->body, record->body.left - from_end, 8);
}

uint64_t mc_perf_record_id(const struct mc_perf_record *record, const struct mc_perf_event *any)
{
	if (any->sample_type & PERF_SAMPLE_IDENTIFIER)
		return common_field(record, any, PERF_SAMPLE_IDENTIFIER, 0, 0);
	return common_field(record, any, PERF_SAMPLE_ID,
			    PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
			    PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}

uint64_t mc_perf_record_time(const struct mc_perf_record *record)
{
	return common_field(record, record->event, PERF_SAMPLE_TIME,
			    PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
			    PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
				    PERF_SAMPLE_IDENTIFIER);
}

static void skip_counters(struct mc_cursor *body, uint64_t format)
{
	uint32_t counters = format & PERF_FORMAT_GROUP ? mc_cursor_word(body) : 1;
	uint64_t each = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | FORMAT_LOST));
	uint64_t times = __builtin_popcountll(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));

	mc_cursor_take_words(body, times + counters * each);
}

static void skip_branches(struct mc_cursor *body, uint64_t type)
{
	uint64_t branches = (uint32_t)mc_cursor_word(body);

	mc_cursor_take_words(body, (type & BRANCH_HW_INDEX ? 1 : 0) +
					   branches * (type & BRANCH_COUNTERS ? 4 : 3));
}

/* What lies between the call chain and the weight. */
static void skip_extras(struct mc_cursor *body, const struct mc_perf_event *event)
{
	if (event->sample_type & PERF_SAMPLE_RAW)
		mc_cursor_take(body, mc_cursor_number(body, 4));
	if (event->sample_type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(body, event->branch_sample_type);
	if (event->sample_type & PERF_SAMPLE_REGS_USER && mc_cursor_word(body))
		mc_cursor_take_words(body, __builtin_popcountll(event->user_registers));
	if (event->sample_type & PERF_SAMPLE_STACK_USER &&
	    mc_cursor_take(body, mc_cursor_word(body)).left)
		mc_cursor_word(body);
}

bool mc_perf_sample_parse(struct mc_perf_sample *sample, const struct mc_perf_record *record)
{
	const struct mc_perf_event *event = record->event;
	struct mc_cursor body = record->body;
	uint64_t type = event->sample_type;

	*sample = (struct mc_perf_sample){ 0 };
	mc_cursor_take_words(&body, words_of(event, PERF_SAMPLE_IDENTIFIER));
	if (type & PERF_SAMPLE_IP)
		sample->ip = mc_cursor_word(&body);
	if (type & PERF_SAMPLE_TID) {
		sample->pid = mc_cursor_number(&body, 4);
		sample->tid = mc_cursor_number(&body, 4);
	}
	if (type & PERF_SAMPLE_TIME)
		sample->time_ns = mc_cursor_word(&body);
	if (type & PERF_SAMPLE_ADDR)
		sample->address = mc_cursor_word(&body);
	mc_cursor_take_words(&body, words_of(event, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
							    PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD));
	if (type & PERF_SAMPLE_READ)
		skip_counters(&body, event->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->chain = mc_cursor_take_words(&body, mc_cursor_word(&body));
	skip_extras(&body, event);
	if (type & SAMPLE_WEIGHT_STRUCT)
		sample->weight = (uint32_t)mc_cursor_word(&body); /* the rest are other latencies */
	else if (type & PERF_SAMPLE_WEIGHT)
		sample->weight = mc_cursor_word(&body);
	if (type & PERF_SAMPLE_DATA_SRC)
		sample->data_source = mc_cursor_word(&body);
	return !body.overrun;
}
