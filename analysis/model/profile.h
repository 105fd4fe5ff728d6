/* SPDX-License-Identifier: MIT */
/*
 * The finished profile, which every report is made from.
 *
 * The profile owns all that it points to. Strings, modules, frames, stacks and threads are
 * interned, so equal ones are one pointer, and each id is an index into the profile's array, good
 * for side tables. Strings come from a trace or a binary and may hold any bytes but NUL.
 */
#ifndef MC_MODEL_PROFILE_H
#define MC_MODEL_PROFILE_H

#include <glib.h>

#include "common/error.h"
#include "common/metrics.h"
#include "model/timeline.h"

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
	GSList *other_paths; /* of const char *: where else the same build was loaded from */
	uint32_t id;
};

/* An address inside an instruction, less its module's bias. With no module, just an address. */
struct mc_site {
	const struct mc_module *module;
	uint64_t offset;
};

struct mc_frame {
	const char *function;		/* demangled, or NULL */
	const char *file;		/* or NULL */
	const struct mc_module *module; /* or NULL, and then offset is the address */
	uint64_t offset;		/* inside the call instruction, as addr2line takes it */
	uint32_t line;			/* or 0 */
	bool inlined; /* into the next frame, which has the same module and offset */
	uint32_t id;
};

struct mc_stack {
	uint32_t id;
	uint32_t hash;
	uint32_t depth; /* 0 where the trace has no callers, and in overflow rows */
	uint8_t end;	/* enum memcaller_stack_end */
	const struct mc_frame *frames[]; /* innermost first: the kernel's, then the user's */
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
	uint32_t id;
};

/* What rows are kept apart by, besides what they count. */
#define MC_SPLIT_HOST 0x1
#define MC_SPLIT_PROCESS 0x2
#define MC_SPLIT_THREAD 0x4

struct mc_row {
	/* The key, down to "estimated". Strings are interned, and NULL if they don't apply. */
	enum memcaller_kind kind;
	const char *op;
	const char *scope;
	const struct mc_stack *stack; /* never NULL */
	const struct mc_stack *owner; /* faults and accesses: who allocated the memory, or NULL */
	const char *level;	      /* these six are for accesses */
	const char *snoop;
	const char *tlb;
	const char *data_symbol; /* with no owner: the variable, or else the address */
	const char *data_object; /* the file or the kind of mapping that the data is in */
	bool locked;
	bool overflow; /* calls whose stacks found no room */
	bool estimated;

	/* Each is NULL where several share the row, which profile->split prevents. */
	const char *host;
	const struct mc_process *process;
	const struct mc_thread *thread;

	uint64_t metrics[MC_METRIC_COUNT];
	uint64_t piled_bytes; /* the most that it held in several large blocks at once, if known */
	struct mc_histogram sizes;

	int32_t blame;	      /* a position in stack->frames, or -1 */
	int32_t caller;	      /* the same, or further up where the blame falls on a shared helper */
	int32_t owner_caller; /* likewise in owner->frames */
	const struct mc_row *inside; /* a row of the traced call during which this one happened */
	uint64_t own_ns;	     /* its time, less that of the rows inside it */
	uint32_t id;		     /* the order of creation; unlike other ids, not an index */
};

struct mc_finding {
	const char *id;
	const struct mc_stack *stack;
	const char *why;
	const char *advice; /* "try" in JSON */
	enum memcaller_kind kind;
	uint64_t time_ns; /* what it costs, or 0 if that isn't time */
};

/* From start_ns until end_ns, both CLOCK_MONOTONIC, the memory was the owner's. */
struct mc_block {
	const struct mc_process *process;
	const struct mc_stack *owner;
	uint64_t address;
	uint64_t size;
	uint64_t start_ns;
	uint64_t end_ns; /* UINT64_MAX if never released */
};

/* Of the processes' own peaks. The most that was ever live lies from "largest" to "at_once". */
struct mc_heap_peak {
	uint64_t largest;
	uint64_t at_once; /* the largest sum among processes that ran at one time */
	uint64_t sum;
};

struct mc_profile {
	GPtrArray *rows; /* struct mc_row; unique. A filter may take rows out: they stay valid. */
	GPtrArray *other_rows; /* those that --kind and --op took out */
	GPtrArray *modules;
	GPtrArray *frames;
	GPtrArray *stacks;
	GPtrArray *processes;
	GPtrArray *threads;
	GArray *findings;    /* struct mc_finding, with interned strings */
	GArray *blocks;	     /* struct mc_block, by start_ns; kept only for --perf-data */
	GPtrArray *warnings; /* const char * */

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

	struct mc_interned *interned;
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
const struct mc_stack *mc_profile_stack(struct mc_profile *profile,
					const struct mc_frame *const *frames, uint32_t depth,
					enum memcaller_stack_end end);

/* The frame of a kernel function, in the module "[kernel]". With no name, it is an address. */
const struct mc_frame *mc_profile_kernel_frame(struct mc_profile *profile, const char *function,
					       uint64_t address);

/* A new process, all zero but for its id. */
struct mc_process *mc_profile_add_process(struct mc_profile *profile);

/* Adds the counts of "more", whose strings must be interned, to the row with its key. */
struct mc_row *mc_profile_add_row(struct mc_profile *profile, const struct mc_row *more);

/* Zeroes every row and takes it out of profile->rows, until its key is added again. */
void mc_profile_reset_rows(struct mc_profile *profile);

/* By kind, then the most bytes and calls first, then by key: the same for any order of input. */
void mc_profile_sort_rows(struct mc_profile *profile);

/* A warning is a sentence with the cause and the remedy. Repeats are dropped. */
void mc_profile_warn(struct mc_profile *profile, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Warns, and marks the profile incomplete. */
#define mc_profile_lose(profile, ...) \
	((profile)->complete = false, mc_profile_warn(profile, __VA_ARGS__))

/* A zeroed entry for each of the profile's frames, modules or the like, by id. Free it. */
void *mc_side_table(const GPtrArray *items, size_t entry_size);

static inline struct mc_row *mc_profile_row(const struct mc_profile *profile, unsigned int index)
{
	return g_ptr_array_index(profile->rows, index);
}

static inline bool mc_frame_is_kernel(const struct mc_frame *frame)
{
	return frame->module && frame->module->kernel;
}

#endif /* MC_MODEL_PROFILE_H */
