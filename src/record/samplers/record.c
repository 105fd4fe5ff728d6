/* SPDX-License-Identifier: MIT */
#include "record/samplers/record.h"

#define NATIVE_ABI (sizeof(long) == 8 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32)

struct sample_record {
	struct perf_event_header header;
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time_ns;
	uint64_t address;
	uint64_t rest[];
};

_Static_assert(offsetof(struct sample_record, time_ns) == MC_SAMPLE_TIME_OFFSET, "time's offset");

static const uint64_t *parse_registers(struct mc_sample *sample, const uint64_t *next,
				       uint64_t mask)
{
	uint64_t abi = *next++;

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return next;
	if (abi == NATIVE_ABI)
		sample->user.registers = next;
	return next + __builtin_popcountll(mask);
}

static const uint64_t *parse_stack(struct mc_sample *sample, const uint64_t *next)
{
	uint64_t room = *next++;

	if (!room)
		return next;
	sample->user.stack = next;
	next += room / sizeof(*next);
	sample->user.stack_size = *next++;
	return next;
}

void mc_sample_parse(struct mc_sample *sample, const struct perf_event_header *record,
		     const struct perf_event_attr *attr)
{
	const struct sample_record *basics = (const void *)record;
	const uint64_t *next = basics->rest;

	*sample = (struct mc_sample){
		.pid = basics->pid,
		.tid = basics->tid,
		.time_ns = basics->time_ns,
		.ip = basics->ip,
		.address = basics->address,
	};
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN) {
		sample->chain_length = *next++;
		sample->chain = next;
		next += sample->chain_length;
	}
	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		next = parse_registers(sample, next, attr->sample_regs_user);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		next = parse_stack(sample, next);
	if (attr->sample_type & MC_SAMPLE_PAGE_SIZE)
		sample->page_size = *next;
}
