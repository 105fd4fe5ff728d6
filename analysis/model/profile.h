/* SPDX-License-Identifier: MIT */
/*
 * The finished profile, which every report is made from.
 *
 * The profile owns all that it points to. Strings, modules, frames, threads and tags are interned,
 * so equal ones are one pointer. Each id is an index into the profile's array, good for side
 * tables. Strings come from a trace or a binary and may hold any bytes but NUL.
 *
 * All stacks are in one tree, whose frames are the ids of profile->frames. model/rows.h has the
 * rows.
 */
#ifndef MC_MODEL_PROFILE_H
#define MC_MODEL_PROFILE_H

#include <glib.h>

#include "common/containers.h"
#include "common/error.h"
#include "common/metrics.h"
#include "common/stack-tree.h"
#include "common/warnings.h"

/* From the least to the most likely to be the user's to change. */
enum mc_origin {
	MC_ORIGIN_RUNTIME, /* the kernel, libc, allocators, the C++ and Rust libraries */
	MC_ORIGIN_SYSTEM,  /* whatever else the distribution installed */
	MC_ORIGIN_USER,
};

/* A binary. Those with one build id are one module, wherever each host keeps it. */
struct mc_module {
	const char *path;
	const char *build_id; /* in lower-case hex, or NULL */
	uint64_t file_size;   /* these two identify a file with no build id; 0 if unknown */
	uint64_t file_mtime_ns;
	const char *machine; /* as uname -m prints it, or NULL */
	bool own;	     /* one of memcaller's libraries */
	bool program;	     /* the executable of some process */
	bool kernel;

	/* The profile sets the rest. */
	GSList *other_paths; /* of const char *: where else the same build was loaded from */
	bool libc;	     /* glibc or its loader */
	uint8_t origin;	     /* enum mc_origin */
	uint32_t id;
};

/* An address inside an instruction, less its module's bias. With no module, just an address. */
struct mc_site {
	const struct mc_module *module;
	uint64_t offset;
};

enum mc_frame_type {
	MC_FRAME_NATIVE,
	MC_FRAME_KERNEL, /* every frame of a kernel module gets this type */
};

struct mc_frame {
	uint64_t offset;		/* inside the call instruction, as addr2line takes it */
	const char *function;		/* demangled, or NULL */
	const char *file;		/* or NULL */
	const struct mc_module *module; /* or NULL, and then offset is the address */
	uint32_t line;			/* or 0 */
	bool inlined;	/* into the next frame, which has the same module and offset */
	uint8_t type;	/* enum mc_frame_type */
	uint8_t origin; /* enum mc_origin; the profile sets it */
	uint32_t id;
};

/* The kernel's frames are the innermost, and the user's are their ancestors. */
struct mc_stack {
	uint32_t node : 29; /* 0 where the trace has no callers, and in overflow rows */
	uint32_t end : 3;   /* enum memcaller_stack_end */
};

/* One program in one process: an image of docs/trace-format.md. Unknown strings are NULL. */
struct mc_process {
	uint64_t image;
	const char *host;
	const char *machine;
	const char *path;
	int32_t pid;
	int32_t parent_pid;
	uint64_t start_ns; /* CLOCK_MONOTONIC */
	bool ended;	   /* its end is in the trace */
	bool exited;	   /* by its own exit, with all its frees in the trace */
	uint32_t id;
};

struct mc_thread {
	const struct mc_process *process;
	const char *name; /* or NULL */
	int32_t tid;	  /* 0 where several threads share a row */
};

/* What rows are kept apart by, besides what they count. */
#define MC_SPLIT_HOST 0x1
#define MC_SPLIT_PROCESS 0x2
#define MC_SPLIT_THREAD 0x4

/* All that tells rows apart but their stacks. Many rows share one. NULL is "doesn't apply". */
struct mc_tags {
	const char *op;
	const char *scope;
	const char *level; /* these five and "locked" are for accesses */
	const char *snoop;
	const char *tlb;
	const char *data_symbol; /* with no owner: the variable, or else the address */
	const char *data_object; /* the file or the kind of mapping that the data is in */

	/* Each is NULL where several share a row, which profile->split prevents. */
	const char *host;
	const struct mc_process *process;
	const struct mc_thread *thread;

	uint8_t kind; /* enum memcaller_kind */
	bool locked;
	bool overflow; /* calls whose stacks found no room */
	bool estimated;

	/* The profile sets the rest. */
	uint32_t id;
	const struct mc_profile *profile;
	const struct mc_tags *key; /* the same, less what profile->split doesn't keep apart */
};

struct mc_finding {
	const char *id;
	struct mc_stack stack;
	const char *why;
	const char *advice; /* "try" in JSON */
	enum memcaller_kind kind;
	uint64_t time_ns; /* what it costs, or 0 if that isn't time */
};

/* At time_ns, on CLOCK_MONOTONIC, the memory became the owner's or was released. */
struct mc_block {
	const struct mc_process *process;
	struct mc_stack owner;
	uint64_t address;
	uint64_t size;
	uint64_t time_ns;
	bool released;
	bool is_mapping; /* unless it is released: a trace doesn't say what was */
};

/* Of the processes' own peaks. The most that was ever live lies from "largest" to "at_once". */
struct mc_heap_peak {
	uint64_t largest;
	uint64_t at_once; /* the largest sum among processes that ran at one time */
	uint64_t sum;
};

/* Activity over time in a fixed number of buckets, which widen as the span grows. */
#define MC_TIMELINE_BUCKETS 256

struct mc_bucket {
	uint64_t bytes[MEMCALLER_KIND_COUNT];
	int64_t heap_change;
	uint64_t heap_bytes; /* live in all processes at the bucket's end */
};

/* Bucket N starts at start_ns + N * width_ns, in nanoseconds since the epoch. Start at 0. */
struct mc_timeline {
	int64_t start_ns;
	int64_t width_ns;
	unsigned int length;
	struct mc_bucket buckets[MC_TIMELINE_BUCKETS];
};

/* Times must not be negative. The pointer holds until the next call. */
struct mc_bucket *mc_timeline_at(struct mc_timeline *timeline, int64_t time_ns);

/* Shares out the bytes evenly over a stretch of time. */
void mc_timeline_spread(struct mc_timeline *timeline, int64_t from_ns, int64_t to_ns,
			const struct mc_bucket *amounts);

/* Sets each bucket's heap_bytes from the changes. */
void mc_timeline_sum_heap(struct mc_timeline *timeline);

struct mc_profile {
	GPtrArray *rows; /* struct mc_row; unique. A filter may take rows out: they stay valid. */
	GPtrArray *rows_of[MEMCALLER_KIND_COUNT]; /* the same by kind, once they are explained */
	GPtrArray *other_rows;			  /* those that --kind and --op took out */
	GPtrArray *modules;
	GPtrArray *frames;
	struct mc_stack_tree tree;
	GPtrArray *processes;
	GPtrArray *threads;
	GPtrArray *tags;
	GArray *findings; /* struct mc_finding, with interned strings */
	GArray *blocks;	  /* struct mc_block; kept only for --perf-data */
	struct mc_warnings warnings;

	bool complete; /* nothing was lost */
	bool exact;    /* not sampled */
	bool unseen;   /* a warning names calls that were never recorded */
	bool partial;  /* a window, a snapshot or a chunk */
	uint64_t lost_events;
	uint64_t sample_bytes; /* the largest --sample interval, or 0 */
	unsigned int kinds;    /* those that were tracked, by MC_KIND_BIT() */
	unsigned int split;    /* MC_SPLIT_* */
	const char *command;   /* of the first recording, or NULL */

	/* The time that the numbers cover, in nanoseconds since the epoch; 0 if unknown. */
	int64_t begin_ns;
	int64_t end_ns;
	const char *span_note; /* a sentence to show when that is not simply the whole run */
	struct mc_timeline timeline;
	struct mc_heap_peak peak;

	struct {
		GStringChunk *strings;
		GHashTable *modules, *frames, *threads, *tags;
	} interned;
	struct mc_row_store *store;
};

struct mc_profile *mc_profile_new(unsigned int split);
void mc_profile_free(struct mc_profile *profile);

typedef struct mc_profile mc_profile_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mc_profile_t, mc_profile_free)

/* NULL for NULL or "". */
const char *mc_profile_string(struct mc_profile *profile, const char *text);

/* These copy what they are given, intern its strings, and ignore its id. */
const struct mc_module *mc_profile_module(struct mc_profile *profile, const struct mc_module *like);
const struct mc_frame *mc_profile_frame(struct mc_profile *profile, const struct mc_frame *like);
const struct mc_thread *mc_profile_thread(struct mc_profile *profile, const struct mc_thread *like);
const struct mc_tags *mc_profile_tags(struct mc_profile *profile, const struct mc_tags *like);

/* Whether the profile has the same build as this module of another profile. */
bool mc_profile_has_build(const struct mc_profile *profile, const struct mc_module *module);

/* The frame of a kernel function, in the module "[kernel]". With no name, it is an address. */
const struct mc_frame *mc_profile_kernel_frame(struct mc_profile *profile, const char *function,
					       uint64_t address);

/* A new process, all zero but for its id. */
struct mc_process *mc_profile_add_process(struct mc_profile *profile);

/*
 * A warning is a sentence with the cause and the remedy, and docs/json.md lists the ids. Repeats
 * are dropped. A lossy one marks the profile incomplete.
 */
void mc_profile_warn(struct mc_profile *profile, const char *id, bool lossy, const char *format,
		     ...) G_GNUC_PRINTF(4, 5);
void mc_profile_add_warnings(struct mc_profile *profile, const struct mc_warnings *warnings);

/* A zeroed entry for each of the profile's frames, modules or the like, by id. Free it. */
void *mc_side_table(const GPtrArray *items, size_t entry_size);

static inline struct mc_finding *mc_profile_finding(const struct mc_profile *profile,
						    unsigned int index)
{
	return &g_array_index(profile->findings, struct mc_finding, index);
}

static inline bool mc_adds_up(enum mc_metric metric)
{
	return mc_metrics[metric].combine == MC_COMBINE_SUM;
}

static inline bool mc_frame_is_kernel(const struct mc_frame *frame)
{
	return frame->type == MC_FRAME_KERNEL;
}

static inline bool mc_frame_is_libc(const struct mc_frame *frame)
{
	return frame->module && frame->module->libc;
}

/* The node for this frame called from the parent, which is 0 for an outermost frame. */
static inline uint32_t mc_profile_child(struct mc_profile *profile, uint32_t parent,
					const struct mc_frame *frame)
{
	return mc_stack_tree_child(&profile->tree, parent, frame->id);
}

static inline uint32_t mc_node_parent(const struct mc_profile *profile, uint32_t node)
{
	return profile->tree.nodes[node].parent;
}

/* The id of the node's frame. The node must not be 0. */
static inline uint32_t mc_node_frame_id(const struct mc_profile *profile, uint32_t node)
{
	return profile->tree.nodes[node].frame;
}

/* NULL for node 0. */
static inline const struct mc_frame *mc_node_frame(const struct mc_profile *profile, uint32_t node)
{
	return node ? profile->frames->pdata[mc_node_frame_id(profile, node)] : NULL;
}

/* From "first" out to the outermost caller. */
#define mc_for_each_node(node, profile, first) \
	for (uint32_t node = (first); (node); (node) = mc_node_parent(profile, node))

/* Replaces the array's contents with the stack's frames, innermost first. */
void mc_stack_frames(const struct mc_profile *profile, uint32_t node, GPtrArray *frames);

#endif /* MC_MODEL_PROFILE_H */
