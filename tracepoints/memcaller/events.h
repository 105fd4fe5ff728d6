/* SPDX-License-Identifier: MIT */
/*
 * The payloads of the memcaller provider's tracepoints. docs/trace-format.md defines each field.
 * A string may be NULL, which is written as "".
 */
#ifndef MEMCALLER_EVENTS_H
#define MEMCALLER_EVENTS_H

#include <memcaller/metrics.h>
#include <stdint.h>

#define MEMCALLER_TRACE_FORMAT 2

#define MEMCALLER_MAX_DEPTH 512

/* Bucket 0 holds size 0, bucket N sizes from 2^(N-1) to 2^N - 1, and the last all the rest. */
#define MEMCALLER_SIZE_BUCKETS 32

static inline unsigned int memcaller_size_bucket(uint64_t size)
{
	if (size >> (MEMCALLER_SIZE_BUCKETS - 1))
		return MEMCALLER_SIZE_BUCKETS - 1;
	return 31 - __builtin_clz((uint32_t)size << 1 | 1);
}

enum memcaller_kind {
	MEMCALLER_KIND_COPY,
	MEMCALLER_KIND_FILL,
	MEMCALLER_KIND_HEAP,
	MEMCALLER_KIND_MAP,
	MEMCALLER_KIND_IO,
	MEMCALLER_KIND_FAULT,
	MEMCALLER_KIND_KERNEL,
	MEMCALLER_KIND_ACCESS,
	MEMCALLER_KIND_COUNT
};

static inline const char *memcaller_kind_name(enum memcaller_kind kind)
{
	static const char *const names[MEMCALLER_KIND_COUNT] = {
		"copy", "fill", "heap", "map", "io", "fault", "kernel", "access",
	};

	return names[kind];
}

/* Why a stack has no more frames. */
enum memcaller_stack_end {
	MEMCALLER_STACK_COMPLETE,
	MEMCALLER_STACK_DEPTH_LIMIT,
	MEMCALLER_STACK_NO_RULE,    /* the last frame's module doesn't say how to unwind it */
	MEMCALLER_STACK_NO_MODULE,  /* the last frame is in no module, and must not be named */
	MEMCALLER_STACK_UNREADABLE, /* the next frame lay outside the stack, or its copy */
};

/* Return addresses, innermost first. An interrupted instruction is stored as its address + 1. */
struct memcaller_stack {
	const uintptr_t *frames;
	uint32_t generation;
	uint16_t depth;
	uint8_t end;
};

#define MEMCALLER_CALL_FAILED 0x1
#define MEMCALLER_CALL_POOL 0x2	  /* a block of the user's own allocator */
#define MEMCALLER_CALL_REPEAT 0x4 /* an mmap in place of an unmapped range of its size */

/* A block that one thread has enlarged this often in a row is growing, whoever called realloc. */
#define MEMCALLER_GROWTH_STEPS 8

struct memcaller_call {
	uint64_t image;
	uint64_t size;
	uint64_t duration_ns;
	uintptr_t address;
	uintptr_t source;
	uintptr_t caller;
	const char *op;
	const char *scope;
	int32_t tid;
	uint8_t flags;
	struct memcaller_stack stack;
	/* If set, fills in the stack. It runs at most once, after a session's filter has passed. */
	void (*unwind)(struct memcaller_call *call);
	uint8_t filtering; /* the provider's own; start it at 0 */
};

#define MEMCALLER_RECORDING_PRIVATE 0x1 /* the session spans the recording, so it has both ends */
#define MEMCALLER_RECORDING_ENDED 0x2

struct memcaller_recording {
	uint64_t id;
	uint64_t start_ns;
	uint64_t processes;
	const char *command;
	uint8_t flags;
};

struct memcaller_process {
	uint64_t image;
	uint64_t recording;
	uint64_t start_ns;
	uint64_t sample_bytes;
	int32_t pid;
	int32_t parent_pid;
	uint32_t kinds;
	const char *host;
	const char *machine;
	const char *path;
	uint64_t rows; /* sent so far */
};

struct memcaller_process_end {
	uint64_t image;
	uint64_t rows;
	uint64_t calls;
	uint64_t end_ns; /* 0 for the time of the event */
};

#define MEMCALLER_MODULE_OWN 0x1 /* one of memcaller's libraries */
#define MEMCALLER_MODULE_PROGRAM 0x2

struct memcaller_module {
	uint64_t image;
	uint64_t start;
	uint64_t end;
	uint64_t bias;
	uint64_t file_size;
	uint64_t file_mtime_ns;
	const char *path;
	const uint8_t *build_id;
	uint32_t generation;
	uint8_t build_id_size;
	uint8_t flags;
};

#define MEMCALLER_TOTALS_ESTIMATED 0x1
#define MEMCALLER_TOTALS_OVERFLOW 0x2 /* calls whose stacks found no room */
#define MEMCALLER_TOTALS_FIRST 0x4    /* the row was never sent before */

#define MEMCALLER_METRIC_MEMBER(id, name, ...) uint64_t name;

struct memcaller_totals {
	uint64_t image;
	uint64_t row;
	const char *kind;
	const char *op;
	const char *scope;
	const char *thread;
	int32_t tid;
	uint8_t flags;
	MEMCALLER_METRICS(MEMCALLER_METRIC_MEMBER)
	const uint64_t *sizes;
	uint8_t first_bucket;
	uint8_t bucket_count;
	struct memcaller_stack stack;
	struct memcaller_stack owner;
	const char *kernel_stack;
	uint64_t since_ns; /* when the previous round was written, or 0 if that was a second ago */
};

struct memcaller_string {
	uint64_t image;
	uint32_t id;
	const char *text;
};

#define MEMCALLER_BATCH_ZSTD 0x1
#define MEMCALLER_BATCH_CONTINUED 0x2 /* the image's next batch event has more of the data */

struct memcaller_batch {
	uint64_t image;
	uint64_t since_ns;
	uint32_t sequence;
	uint32_t first;
	uint32_t count;
	uint8_t flags;
	const char *table;
	const char *columns;
	const char *data;
};

struct memcaller_block {
	uint64_t image;
	uint64_t row;
	uint64_t time_ns;
	uint64_t address;
	uint64_t size;
};

struct memcaller_notice {
	uint64_t image;
	const char *id;
	const char *message;
	uint8_t lossy;
};

#endif /* MEMCALLER_EVENTS_H */
