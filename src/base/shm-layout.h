/* SPDX-License-Identifier: MIT */
/*
 * The shared memory: shared memory that programs count in and the collector reads.
 *
 *	struct mc_shm | a struct mc_chunk for each chunk | the chunks
 *
 * Invariants:
 *
 * 1. Single writer. A thread claims a chunk by compare-and-swap, and only it appends there or
 *    changes the counters there. Only the collector frees a chunk: once its image has ended, or its
 *    writer is done with it.
 * 2. Publication. A record is whole before the release store of its chunk's "used" covers it, and
 *    the collector reads "used" with acquire. Its fixed part never changes after that.
 * 3. Counters are plain stores. On a 32-bit CPU, a sequence lock keeps their halves together.
 * 4. The two rings have many producers and overwrite when full. A producer takes a position by
 *    fetch-and-add, and its entry is whole while the sequence there is that position plus 1.
 * 5. Mutual distrust. A wild write of the program's can land anywhere here, so the runtime follows
 *    no pointer or index that it reads back, and the collector checks all that it copies. Such a
 *    write loses counts, and harms neither side.
 */
#ifndef MC_BASE_SHM_LAYOUT_H
#define MC_BASE_SHM_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

#include "base/bytes.h"
#include "base/compiler.h"
#include "base/history.h"
#include "base/log.h"
#include "base/warnings.h"
#include "ops.h"

/* Holds the System V id. */
#define MC_SHM_VARIABLE "MEMCALLER_ARENA"

/* Changes with this file, and keeps out a program of another word size. */
#define MC_SHM_MAGIC (UINT64_C(0x6d63617200040000) | MC_OP_COUNT << 8 | sizeof(void *))

/* A record's "ref" is its offset in the shared memory, in lines. */
#define MC_LINE 64
#define MC_REF_BITS 28
#define MC_SHM_MAX_BYTES ((uint64_t)MC_LINE << MC_REF_BITS)
#define MC_CHUNK_BYTES 16384
#define MC_CHUNK_LINES (MC_CHUNK_BYTES / MC_LINE)

#define MC_SCOPE_BYTES 128
#define MC_THREAD_NAME_BYTES 16
#define MC_BUILD_ID_BYTES 64

struct mc_settings {
	uint64_t recording;
	uint64_t sample_bytes;
	int64_t time_offset_ns; /* the collector's: every time in the shared memory is by its clock
				 */
	uint32_t kinds;
	uint32_t depth;
	uint32_t chunk_count;
	uint8_t per_call;
	uint8_t patch_libc;
};

#define MC_HISTORY_ENTRIES 65536
#define MC_EXEC_ENTRIES 4096

struct mc_history_entry {
	_Alignas(MC_LINE) uint32_t sequence;
	uint32_t type;
	uint64_t image;
	uint64_t time_ns;
	uint64_t address;
	uint64_t size;
	uint32_t row;
	int32_t tid;
	uint32_t minor_faults;
	uint32_t major_faults;
};

/* Says that a process is about to start a program, which should then report in. */
#define MC_EXEC_FAILED 0x1 /* takes back the process's latest entry */
#define MC_EXEC_NO_PRELOAD 0x2
#define MC_EXEC_OTHER_USER 0x4
#define MC_EXEC_DISABLED 0x8
#define MC_EXEC_OTHER_IPC 0x10
#define MC_EXEC_OTHER_ROOT 0x20
#define MC_EXEC_SANDBOXED 0x40 /* with these two, it is started without the runtime */
#define MC_EXEC_MUSL 0x80

struct mc_exec_entry {
	uint32_t sequence;
	uint32_t flags;
	uint64_t time_ns;
	uint64_t pid_namespace;
	int32_t pid; /* 0 if unknown */
	char path[228];
};

/* A 64-bit sum that any thread can add to, on CPUs that lack 64-bit atomics too. */
struct mc_shared_sum {
	uint32_t low, high;
};

#define MC_CHUNK_DONE 2

struct mc_shm {
	uint64_t magic;
	struct mc_settings settings;
	uint32_t settings_check;
	uint32_t owner_uid;
	int32_t segment;
	uint64_t root_device, root_inode; /* the collector's */

	_Alignas(MC_LINE) uint32_t search_from; /* no chunk below this one is free */
	uint32_t chunks_touched;
	uint32_t warnings; /* of images that found no room to say so */
	_Alignas(MC_LINE) uint32_t history_head;
	_Alignas(MC_LINE) uint32_t exec_head;

	/* Calls whose rows found no room. */
	_Alignas(MC_LINE) struct {
		struct mc_shared_sum calls, bytes;
	} overflow[MC_OP_COUNT];

	struct mc_exec_entry execs[MC_EXEC_ENTRIES];
	struct mc_history_entry history[MC_HISTORY_ENTRIES];

	struct mc_chunk {
		uint32_t claimed; /* 1, and then MC_CHUNK_DONE if it may be used again */
		uint32_t used;	  /* bytes of whole records; published after them and the image */
		uint64_t image;
	} chunks[];
};

static inline size_t mc_chunk_offset(uint32_t chunk_count, uint32_t chunk)
{
	size_t table = sizeof(struct mc_shm) + chunk_count * sizeof(struct mc_chunk);

	return MC_ROUND_UP(table, MC_CHUNK_BYTES) + (size_t)chunk * MC_CHUNK_BYTES;
}

enum mc_record_type {
	MC_RECORD_PROCESS = 1,
	MC_RECORD_THREAD,
	MC_RECORD_MODULE,
	MC_RECORD_ROW,
	MC_RECORD_COUNTERS, /* after its first line, those of rows */
	MC_RECORD_RELEASES,
};

/* Each type has fields that change, and then from "fixed" to its end those that check covers. */
struct mc_record {
	uint16_t type;
	uint16_t lines;
	uint32_t check;
};

struct mc_process_record {
	struct mc_record header;
	uint32_t warnings;
	uint32_t peak_epoch;
	uint32_t abandoned_hooks; /* each may have left a call half counted */
	uint32_t exited;	  /* by exit() or a return from main */
	uint64_t exit_ns;
	struct mc_process_identity {
		uint64_t start_ns;
		uint64_t pid_namespace; /* 0 if unknown */
		int32_t pid;
		int32_t parent_pid;
		uint32_t forked; /* else it began with an exec */
		uint32_t unused;
	} fixed;
	char path[];
};

struct mc_thread_record {
	struct mc_record header;
	uint32_t sequence;
	int32_t tid;	 /* 0 once a second thread has used the context */
	uint64_t events; /* fired per call */
	char name[MC_THREAD_NAME_BYTES];
	uint64_t fixed;
};

struct mc_module_record {
	struct mc_record header;
	struct mc_module_facts {
		uint64_t start, end, bias;
		uint64_t file_size, file_mtime_ns;
		uint32_t generation;
		uint16_t flags;
		uint16_t build_id_size;
		uint8_t build_id[MC_BUILD_ID_BYTES];
	} fixed;
	char path[];
};

static inline struct memcaller_module mc_module_payload(const struct mc_module_facts *identity,
							const char *path)
{
	return (struct memcaller_module){
		.start = identity->start,
		.end = identity->end,
		.bias = identity->bias,
		.file_size = identity->file_size,
		.file_mtime_ns = identity->file_mtime_ns,
		.path = path,
		.build_id = identity->build_id,
		.generation = identity->generation,
		.build_id_size = identity->build_id_size,
		.flags = identity->flags,
	};
}

/*
 * What one context allocated for a row, less what it freed. The image's peak_epoch rises at each
 * new peak; until the counts next change, and so take up that epoch, live_bytes is their share of
 * it.
 */
struct mc_live_counts {
	int64_t live_bytes;
	int64_t live_blocks;
	int64_t peak_bytes;
	uint32_t epoch;
	uint32_t sequence; /* on 32-bit CPUs, odd while any counter of the record is changing */
};

/* What a row needs once one of its calls is timed, fails or is large, or there are many. */
struct mc_row_details {
	uint64_t failed;
	uint64_t repeats;
	uint64_t timed_calls, timed_ns;	    /* time that stands for itself alone */
	uint64_t sampled_calls, sampled_ns; /* time that stands for the untimed calls too */
	uint64_t max_ns;
	double bytes_variance;
	uint64_t sizes[MEMCALLER_SIZE_BUCKETS];
};

#define MC_SMALL_ROW_BUCKETS 16
#define MC_SMALL_ROW_CALLS 127

/*
 * Most of a large program's stacks are used a few times, and get a small row, which is the first
 * line of this. A stack that outgrows it goes on in a full one, and readers add the two.
 */
struct mc_row_counters {
	struct mc_live_counts live;
	uint64_t bytes;
	uint64_t temporary;
	union {
		uint8_t small_sizes[MC_SMALL_ROW_BUCKETS];
		uint64_t calls;
	};
	struct mc_row_details details;
};

_Static_assert(offsetof(struct mc_row_counters, details) == MC_LINE, "a small row is one line");

/*
 * Says what a row counts. These have chunks of their own, which are used again once they are read.
 * A stack is stored as its difference from the one before in the chunk.
 */
struct mc_row_record {
	struct mc_record header;
	struct mc_row_key {
		uint32_t counters, thread; /* refs */
		uint32_t generation;
		uint16_t shared; /* outer frames, which are the earlier stack's */
		uint16_t count;	 /* the other frames, which follow, outermost first */
		uint8_t op;
		uint8_t end;
		uint8_t small;
		uint8_t estimated;
		uint8_t scoped; /* the scope's name follows the frames */
	} fixed;
	uintptr_t frames[];
};

/* What a context freed of another context's row. */
struct mc_releases {
	struct mc_record header;
	struct mc_live_counts live;
	struct {
		uint64_t row;
	} fixed;
};

static inline uint32_t mc_checksum(uint64_t seed, const void *data, size_t size)
{
	typedef uint64_t __attribute__((may_alias)) word;

	for (size_t i = 0; i < size / sizeof(word); i++)
		seed = mc_mix(seed, ((const word *)data)[i]);
	return seed;
}

/* Returns 0 for an unknown type. */
static inline size_t mc_record_fixed_offset(unsigned int type)
{
	switch (type) {
	case MC_RECORD_PROCESS:
		return offsetof(struct mc_process_record, fixed);
	case MC_RECORD_THREAD:
		return offsetof(struct mc_thread_record, fixed);
	case MC_RECORD_MODULE:
		return offsetof(struct mc_module_record, fixed);
	case MC_RECORD_ROW:
		return offsetof(struct mc_row_record, fixed);
	case MC_RECORD_COUNTERS:
		return MC_CHUNK_BYTES;
	case MC_RECORD_RELEASES:
		return offsetof(struct mc_releases, fixed);
	default:
		return 0;
	}
}

static inline uint32_t mc_record_check(const struct mc_record *record, size_t size, uint64_t image)
{
	unsigned int type = mc_load(&record->type);
	size_t fixed = mc_record_fixed_offset(type);

	return mc_checksum(image + type, (const char *)record + fixed,
			   size > fixed ? size - fixed : 0);
}

/* A 32-bit CPU stores a counter in halves, and the collector must not read between them. */
MC_INLINE void mc_counters_changing(uint32_t *sequence)
{
	if (sizeof(long) < sizeof(uint64_t)) {
		mc_store(sequence, *sequence | 1);
		__atomic_thread_fence(__ATOMIC_RELEASE);
	}
}

MC_INLINE void mc_counters_changed(uint32_t *sequence)
{
	if (sizeof(long) < sizeof(uint64_t))
		mc_store_release(sequence, *sequence + 1);
}

#endif /* MC_BASE_SHM_LAYOUT_H */
