/* SPDX-License-Identifier: MIT */
/* The memcaller LTTng-UST provider. docs/trace-format.md defines each event. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER memcaller

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "memcaller/tracepoints.h"

#ifndef MEMCALLER_TRACEPOINT_HELPERS
#define MEMCALLER_TRACEPOINT_HELPERS

#include <memcaller/events.h>

static inline const char *memcaller_tp_text(const char *text)
{
	return text ? text : "";
}

/*
 * A probe evaluates its fields in order: once for the filter, if there is one, and again to size
 * and write an event that passed. Only the filter's pass evaluates unwritten fields, so one of
 * those tells the stack, which comes after it, that unwinding can wait.
 */
static inline int memcaller_tp_begin_filter(struct memcaller_call *call)
{
	call->filtering = 1;
	return 0;
}

static inline uint16_t memcaller_tp_depth(struct memcaller_call *call)
{
	if (call->filtering) {
		call->filtering = 0;
		return 0;
	}
	if (call->unwind) {
		call->unwind(call);
		call->unwind = 0;
	}
	return call->stack.depth;
}

/* LTTng drops an event that lacks a filter's field. These must pass "size > N" to name frames. */
#define MEMCALLER_TP_PASS_SIZE_FILTERS lttng_ust_field_integer_nowrite(int64_t, size, INT64_MAX)

#define MEMCALLER_TP_METRIC(id, name, ...) lttng_ust_field_integer(uint64_t, name, totals->name)

#endif /* MEMCALLER_TRACEPOINT_HELPERS */

#if !defined(MEMCALLER_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define MEMCALLER_TRACEPOINTS_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT_CLASS(memcaller, call,
	LTTNG_UST_TP_ARGS(struct memcaller_call *, call),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer_hex(uint64_t, image, call->image)
		lttng_ust_field_integer(int32_t, tid, call->tid)
		lttng_ust_field_string(op, memcaller_tp_text(call->op))
		lttng_ust_field_integer(uint64_t, size, call->size)
		lttng_ust_field_integer_hex(uintptr_t, address, call->address)
		lttng_ust_field_integer_hex(uintptr_t, source, call->source)
		lttng_ust_field_integer(uint64_t, duration_ns, call->duration_ns)
		lttng_ust_field_integer(uint8_t, flags, call->flags)
		lttng_ust_field_string(scope, memcaller_tp_text(call->scope))
		lttng_ust_field_integer_hex(uintptr_t, caller, call->caller)
		lttng_ust_field_integer_nowrite(int, filtering, memcaller_tp_begin_filter(call))
		lttng_ust_field_sequence_hex(uintptr_t, frames, call->stack.frames,
					     uint16_t, memcaller_tp_depth(call))
		lttng_ust_field_integer(uint32_t, generation, call->stack.generation)
		lttng_ust_field_integer(uint8_t, stack_end, call->stack.end)
	)
)

LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(memcaller, call, memcaller, copy,
	LTTNG_UST_TP_ARGS(struct memcaller_call *, call))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(memcaller, call, memcaller, fill,
	LTTNG_UST_TP_ARGS(struct memcaller_call *, call))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(memcaller, call, memcaller, heap,
	LTTNG_UST_TP_ARGS(struct memcaller_call *, call))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(memcaller, call, memcaller, map,
	LTTNG_UST_TP_ARGS(struct memcaller_call *, call))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(memcaller, call, memcaller, io,
	LTTNG_UST_TP_ARGS(struct memcaller_call *, call))

LTTNG_UST_TRACEPOINT_EVENT(memcaller, free,
	LTTNG_UST_TP_ARGS(const struct memcaller_call *, call),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer_hex(uint64_t, image, call->image)
		lttng_ust_field_integer(int32_t, tid, call->tid)
		lttng_ust_field_integer_hex(uintptr_t, address, call->address)
		lttng_ust_field_integer(uint8_t, flags, call->flags)
		lttng_ust_field_integer_hex(uintptr_t, caller, call->caller)
		MEMCALLER_TP_PASS_SIZE_FILTERS
	)
)

LTTNG_UST_TRACEPOINT_EVENT(memcaller, recording,
	LTTNG_UST_TP_ARGS(const struct memcaller_recording *, recording),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer(uint32_t, format, MEMCALLER_TRACE_FORMAT)
		lttng_ust_field_integer_hex(uint64_t, id, recording->id)
		lttng_ust_field_integer(uint8_t, flags, recording->flags)
		lttng_ust_field_integer(uint64_t, start_ns, recording->start_ns)
		lttng_ust_field_integer(uint64_t, processes, recording->processes)
		lttng_ust_field_string(command, memcaller_tp_text(recording->command))
		MEMCALLER_TP_PASS_SIZE_FILTERS
	)
)

LTTNG_UST_TRACEPOINT_EVENT(memcaller, process,
	LTTNG_UST_TP_ARGS(const struct memcaller_process *, process),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer(uint32_t, format, MEMCALLER_TRACE_FORMAT)
		lttng_ust_field_integer_hex(uint64_t, image, process->image)
		lttng_ust_field_integer_hex(uint64_t, recording, process->recording)
		lttng_ust_field_integer(int32_t, pid, process->pid)
		lttng_ust_field_integer(int32_t, parent_pid, process->parent_pid)
		lttng_ust_field_integer(uint64_t, start_ns, process->start_ns)
		lttng_ust_field_integer_hex(uint32_t, kinds, process->kinds)
		lttng_ust_field_integer(uint64_t, sample_bytes, process->sample_bytes)
		lttng_ust_field_integer(uint64_t, rows, process->rows)
		lttng_ust_field_string(host, memcaller_tp_text(process->host))
		lttng_ust_field_string(machine, memcaller_tp_text(process->machine))
		lttng_ust_field_string(path, memcaller_tp_text(process->path))
		MEMCALLER_TP_PASS_SIZE_FILTERS
	)
)

LTTNG_UST_TRACEPOINT_EVENT(memcaller, process_end,
	LTTNG_UST_TP_ARGS(const struct memcaller_process_end *, end),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer_hex(uint64_t, image, end->image)
		lttng_ust_field_integer(uint64_t, rows, end->rows)
		lttng_ust_field_integer(uint64_t, calls, end->calls)
		lttng_ust_field_integer(uint64_t, end_ns, end->end_ns)
		MEMCALLER_TP_PASS_SIZE_FILTERS
	)
)

LTTNG_UST_TRACEPOINT_EVENT_CLASS(memcaller, fact,
	LTTNG_UST_TP_ARGS(const uint64_t *, image),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer_hex(uint64_t, image, *image)
		MEMCALLER_TP_PASS_SIZE_FILTERS
	)
)

LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(memcaller, fact, memcaller, process_begin,
	LTTNG_UST_TP_ARGS(const uint64_t *, image))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(memcaller, fact, memcaller, process_exit,
	LTTNG_UST_TP_ARGS(const uint64_t *, image))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(memcaller, fact, memcaller, filtered,
	LTTNG_UST_TP_ARGS(const uint64_t *, image))

LTTNG_UST_TRACEPOINT_EVENT(memcaller, module,
	LTTNG_UST_TP_ARGS(const struct memcaller_module *, module),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer_hex(uint64_t, image, module->image)
		lttng_ust_field_integer(uint32_t, generation, module->generation)
		lttng_ust_field_integer(uint8_t, flags, module->flags)
		lttng_ust_field_integer_hex(uint64_t, start, module->start)
		lttng_ust_field_integer_hex(uint64_t, end, module->end)
		lttng_ust_field_integer_hex(uint64_t, bias, module->bias)
		lttng_ust_field_integer(uint64_t, file_size, module->file_size)
		lttng_ust_field_integer(uint64_t, file_mtime_ns, module->file_mtime_ns)
		lttng_ust_field_sequence_hex(uint8_t, build_id, module->build_id,
					     uint8_t, module->build_id_size)
		lttng_ust_field_string(path, memcaller_tp_text(module->path))
		MEMCALLER_TP_PASS_SIZE_FILTERS
	)
)

LTTNG_UST_TRACEPOINT_EVENT(memcaller, totals,
	LTTNG_UST_TP_ARGS(const struct memcaller_totals *, totals),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer_hex(uint64_t, image, totals->image)
		lttng_ust_field_integer(uint64_t, row, totals->row)
		lttng_ust_field_string(kind, memcaller_tp_text(totals->kind))
		lttng_ust_field_string(op, memcaller_tp_text(totals->op))
		lttng_ust_field_string(scope, memcaller_tp_text(totals->scope))
		lttng_ust_field_integer(int32_t, tid, totals->tid)
		lttng_ust_field_string(thread, memcaller_tp_text(totals->thread))
		lttng_ust_field_integer(uint8_t, flags, totals->flags)
		MEMCALLER_METRICS(MEMCALLER_TP_METRIC)
		lttng_ust_field_integer(uint8_t, first_bucket, totals->first_bucket)
		lttng_ust_field_sequence(uint64_t, sizes, totals->sizes,
					 uint8_t, totals->bucket_count)
		lttng_ust_field_sequence_hex(uintptr_t, frames, totals->stack.frames,
					     uint16_t, totals->stack.depth)
		lttng_ust_field_integer(uint32_t, generation, totals->stack.generation)
		lttng_ust_field_integer(uint8_t, stack_end, totals->stack.end)
		lttng_ust_field_sequence_hex(uintptr_t, owner, totals->owner.frames,
					     uint16_t, totals->owner.depth)
		lttng_ust_field_integer(uint32_t, owner_generation, totals->owner.generation)
		lttng_ust_field_integer(uint8_t, owner_end, totals->owner.end)
		lttng_ust_field_string(kernel_stack, memcaller_tp_text(totals->kernel_stack))
		lttng_ust_field_integer(uint64_t, since_ns, totals->since_ns)
		MEMCALLER_TP_PASS_SIZE_FILTERS
	)
)

LTTNG_UST_TRACEPOINT_EVENT(memcaller, string,
	LTTNG_UST_TP_ARGS(const struct memcaller_string *, string),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer_hex(uint64_t, image, string->image)
		lttng_ust_field_integer(uint32_t, id, string->id)
		lttng_ust_field_string(text, memcaller_tp_text(string->text))
	)
)

LTTNG_UST_TRACEPOINT_EVENT(memcaller, batch,
	LTTNG_UST_TP_ARGS(const struct memcaller_batch *, batch),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer_hex(uint64_t, image, batch->image)
		lttng_ust_field_integer(uint32_t, sequence, batch->sequence)
		lttng_ust_field_string(table, memcaller_tp_text(batch->table))
		lttng_ust_field_integer(uint32_t, first, batch->first)
		lttng_ust_field_integer(uint32_t, count, batch->count)
		lttng_ust_field_integer(uint64_t, since_ns, batch->since_ns)
		lttng_ust_field_integer(uint8_t, flags, batch->flags)
		lttng_ust_field_string(columns, memcaller_tp_text(batch->columns))
		lttng_ust_field_string(data, memcaller_tp_text(batch->data))
	)
)

LTTNG_UST_TRACEPOINT_EVENT(memcaller, block,
	LTTNG_UST_TP_ARGS(const struct memcaller_block *, block),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer_hex(uint64_t, image, block->image)
		lttng_ust_field_integer(uint64_t, row, block->row)
		lttng_ust_field_integer(uint64_t, time_ns, block->time_ns)
		lttng_ust_field_integer_hex(uint64_t, address, block->address)
		lttng_ust_field_integer(uint64_t, size, block->size)
	)
)

LTTNG_UST_TRACEPOINT_EVENT(memcaller, notice,
	LTTNG_UST_TP_ARGS(const struct memcaller_notice *, notice),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer_hex(uint64_t, image, notice->image)
		lttng_ust_field_string(id, memcaller_tp_text(notice->id))
		lttng_ust_field_integer(uint8_t, lossy, notice->lossy)
		lttng_ust_field_string(message, memcaller_tp_text(notice->message))
		MEMCALLER_TP_PASS_SIZE_FILTERS
	)
)
/* clang-format on */

#endif /* MEMCALLER_TRACEPOINTS_H */

#include <lttng/tracepoint-event.h>
