/* SPDX-License-Identifier: MIT */
/* The records of a perf.data file, whose layout depends on the event that wrote them. */
#ifndef MC_READ_PERF_DATA_PERF_RECORD_H
#define MC_READ_PERF_DATA_PERF_RECORD_H

#include <linux/perf_event.h>

#include "model/cursor.h"

/* What matters here of a perf_event_attr. */
struct mc_perf_event {
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t branch_sample_type;
	uint64_t user_registers;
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

/* What the event didn't sample is zero. */
struct mc_perf_sample {
	uint64_t ip;
	int32_t pid;
	int32_t tid;
	uint64_t time_ns;
	uint64_t address;
	struct mc_cursor chain;
	uint64_t weight;
	uint64_t data_source;
};

struct mc_perf_event mc_perf_event_parse(struct mc_cursor attr);

/* The id of the event that wrote the record, or 0. All events keep it in the same place. */
uint64_t mc_perf_record_id(const struct mc_perf_record *record, const struct mc_perf_event *any);

uint64_t mc_perf_record_time(const struct mc_perf_record *record);

/* False if the record is too short. */
bool mc_perf_sample_parse(struct mc_perf_sample *sample, const struct mc_perf_record *record);

#endif /* MC_READ_PERF_DATA_PERF_RECORD_H */
