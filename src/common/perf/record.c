/* SPDX-License-Identifier: MIT */
#include "common/perf/record.h"

#include <stddef.h>

/* These are newer than some kernel headers. */
#define SAMPLE_WEIGHT_STRUCT (1U << 24)
#define SAMPLE_CGROUP (1U << 21)
#define MISC_MMAP_BUILD_ID (1U << 14)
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
		.user_registers = __builtin_popcountll(ATTR_FIELD(attr, sample_regs_user)),
		.interrupt_registers = __builtin_popcountll(ATTR_FIELD(attr, sample_regs_intr)),
		.timed_records = has_flag(attr, FLAG_SAMPLE_ID_ALL),
		.monotonic = has_flag(attr, FLAG_USE_CLOCKID) &&
			     ATTR_FIELD(attr, clockid) == LINUX_CLOCK_MONOTONIC,
	};
}

bool mc_perf_record_take(struct mc_cursor *from, struct mc_perf_record *record)
{
	from->failed = false;
	*record = (struct mc_perf_record){ .type = mc_cursor_number(from, 4) };
	record->misc = mc_cursor_number(from, 2);
	record->body =
		mc_cursor_take(from, mc_cursor_number(from, 2) - sizeof(struct perf_event_header));
	return !from->failed;
}

static size_t words_of(const struct mc_perf_event *event, uint64_t fields)
{
	size_t words = 0;

	for (fields &= event->sample_type; fields; fields &= fields - 1)
		words++;
	return words;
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

void mc_perf_record_set_event(struct mc_perf_record *record, const struct mc_perf_event *event)
{
	record->event = event;
	record->time_ns = common_field(record, event, PERF_SAMPLE_TIME,
				       PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
				       PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
					       PERF_SAMPLE_IDENTIFIER);
}

static void skip_counters(struct mc_cursor *body, uint64_t format)
{
	uint32_t counters = format & PERF_FORMAT_GROUP ? mc_cursor_word(body) : 1;
	uint64_t each = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | MC_PERF_FORMAT_LOST));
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

static void take_user_state(struct mc_perf_sample *sample, struct mc_cursor *body,
			    const struct mc_perf_event *event)
{
	if (event->sample_type & PERF_SAMPLE_REGS_USER)
		sample->abi = mc_cursor_word(body);
	if (sample->abi)
		sample->registers = mc_cursor_take_words(body, event->user_registers);
	if (event->sample_type & PERF_SAMPLE_STACK_USER) {
		struct mc_cursor room = mc_cursor_take(body, mc_cursor_word(body));

		if (room.left)
			sample->stack = mc_cursor_take(&room, mc_cursor_word(body));
	}
}

static void take_memory_fields(struct mc_perf_sample *sample, struct mc_cursor *body,
			       const struct mc_perf_event *event)
{
	uint64_t type = event->sample_type;

	if (type & SAMPLE_WEIGHT_STRUCT)
		sample->weight = (uint32_t)mc_cursor_word(body); /* the rest are other latencies */
	else if (type & PERF_SAMPLE_WEIGHT)
		sample->weight = mc_cursor_word(body);
	if (type & PERF_SAMPLE_DATA_SRC)
		sample->data_source = mc_cursor_word(body);
	mc_cursor_take_words(body, words_of(event, PERF_SAMPLE_TRANSACTION));
	if (type & PERF_SAMPLE_REGS_INTR && mc_cursor_word(body))
		mc_cursor_take_words(body, event->interrupt_registers);
	mc_cursor_take_words(body, words_of(event, PERF_SAMPLE_PHYS_ADDR | SAMPLE_CGROUP));
	if (type & MC_PERF_SAMPLE_DATA_PAGE_SIZE)
		sample->page_size = mc_cursor_word(body);
}

bool mc_perf_sample_parse(struct mc_perf_sample *sample, const struct mc_perf_record *record)
{
	const struct mc_perf_event *event = record->event;
	struct mc_cursor body = record->body;
	uint64_t type = event->sample_type;

	*sample = (struct mc_perf_sample){ .time_ns = record->time_ns };
	mc_cursor_take_words(&body, words_of(event, PERF_SAMPLE_IDENTIFIER));
	if (type & PERF_SAMPLE_IP)
		sample->ip = mc_cursor_word(&body);
	if (type & PERF_SAMPLE_TID) {
		sample->pid = mc_cursor_number(&body, 4);
		sample->tid = mc_cursor_number(&body, 4);
	}
	mc_cursor_take_words(&body, words_of(event, PERF_SAMPLE_TIME));
	if (type & PERF_SAMPLE_ADDR)
		sample->address = mc_cursor_word(&body);
	mc_cursor_take_words(&body, words_of(event, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
							    PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD));
	if (type & PERF_SAMPLE_READ)
		skip_counters(&body, event->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->chain = mc_cursor_take_words(&body, mc_cursor_word(&body));
	if (type & PERF_SAMPLE_RAW)
		mc_cursor_take(&body, mc_cursor_number(&body, 4));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&body, event->branch_sample_type);
	take_user_state(sample, &body, event);
	take_memory_fields(sample, &body, event);
	return !body.failed;
}

struct mc_perf_mmap mc_perf_mmap_parse(const struct mc_perf_record *record)
{
	struct mc_perf_mmap map = { .is_data = record->misc & PERF_RECORD_MISC_MMAP_DATA };
	struct mc_cursor body = record->body;

	map.pid = mc_cursor_number(&body, 4);
	map.tid = mc_cursor_number(&body, 4);
	map.start = mc_cursor_word(&body);
	map.size = mc_cursor_word(&body);
	map.offset = mc_cursor_word(&body);
	if (record->type == PERF_RECORD_MMAP2) {
		struct mc_cursor file = mc_cursor_take_words(&body, 3);
		size_t id_size = mc_cursor_number_at(mc_cursor_take(&file, 4), 0, 1);

		if (record->misc & MISC_MMAP_BUILD_ID)
			map.build_id = mc_cursor_take(&file, id_size);
		else
			map.inode = mc_cursor_number_at(file, 4, 8);
		mc_cursor_word(&body); /* the protection and the flags */
	}
	map.path = mc_cursor_text(&body);
	return map;
}
