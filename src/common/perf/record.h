/* SPDX-License-Identifier: MIT */
/*
 * Decodes perf_event's records, from a ring or from a perf.data file. Their layout depends on the
 * event that wrote them. What is decoded points into the record.
 */
#ifndef MC_COMMON_PERF_RECORD_H
#define MC_COMMON_PERF_RECORD_H

#include <linux/perf_event.h>

#include "base/cursor.h"

/* These are newer than some kernel headers. */
#define MC_PERF_SAMPLE_DATA_PAGE_SIZE (1U << 22)
#define MC_PERF_FORMAT_LOST (1U << 4)

/* What matters here of a perf_event_attr. */
struct mc_perf_event {
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t branch_sample_type;
	uint8_t user_registers; /* how many a sample has */
	uint8_t interrupt_registers;
	bool timed_records; /* sample_id_all */
	bool monotonic;
};

struct mc_perf_record {
	uint32_t type;
	uint16_t misc;
	uint64_t time_ns; /* 0 if it has none */
	const struct mc_perf_event *event;
	struct mc_cursor body;
};

/* What the event didn't ask for, or the kernel couldn't give, is zero. */
struct mc_perf_sample {
	uint64_t ip;
	int32_t pid;
	int32_t tid;
	uint64_t time_ns;
	uint64_t address;
	uint64_t page_size;
	uint64_t weight;
	uint64_t data_source;
	struct mc_cursor chain;
	uint64_t abi; /* of the registers */
	struct mc_cursor registers;
	struct mc_cursor stack;
};

struct mc_perf_mmap {
	int32_t pid;
	int32_t tid;
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	uint64_t inode;		   /* 0 if unknown */
	struct mc_cursor build_id; /* empty unless the record has it in place of the inode */
	const char *path;
	bool is_data;
};

struct mc_perf_event mc_perf_event_parse(struct mc_cursor attr);

/* Takes a record, which has no event or time yet. False if it is cut. */
bool mc_perf_record_take(struct mc_cursor *from, struct mc_perf_record *record);

/* The id of the event that wrote the record, or 0. All events keep it in the same place. */
uint64_t mc_perf_record_id(const struct mc_perf_record *record, const struct mc_perf_event *any);

/* Sets the record's event, and with that its time. */
void mc_perf_record_set_event(struct mc_perf_record *record, const struct mc_perf_event *event);

/* False if the record is too short. */
bool mc_perf_sample_parse(struct mc_perf_sample *sample, const struct mc_perf_record *record);

/* For PERF_RECORD_MMAP and PERF_RECORD_MMAP2. */
struct mc_perf_mmap mc_perf_mmap_parse(const struct mc_perf_record *record);

/* The count in a PERF_RECORD_LOST. */
static inline uint64_t mc_perf_lost(const struct mc_perf_record *record)
{
	return mc_cursor_number_at(record->body, 8, 8);
}

#endif /* MC_COMMON_PERF_RECORD_H */
