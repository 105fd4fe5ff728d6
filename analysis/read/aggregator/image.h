/* SPDX-License-Identifier: MIT */
/* The aggregator's insides. Each file calls only those that are listed before it at the end. */
#ifndef MC_READ_AGGREGATOR_IMAGE_H
#define MC_READ_AGGREGATOR_IMAGE_H

#include "model/fold.h"
#include "read/aggregator/table.h"

#define MC_NS_PER_MS INT64_C(1000000)

struct mc_span {
	int64_t first_ns;
	int64_t last_ns;
	bool set;
};

static inline void mc_span_cover(struct mc_span *span, int64_t ns)
{
	span->first_ns = span->set ? MIN(span->first_ns, ns) : ns;
	span->last_ns = span->set ? MAX(span->last_ns, ns) : ns;
	span->set = true;
}

struct mc_traced_module {
	uint64_t start;
	uint64_t end;
	uint64_t bias;
	uint64_t reach; /* once sorted: the greatest end up to here */
	uint32_t generation;
	const struct mc_module *module;
};

/* One call reaches each session in turn, so its events lie at most this far apart. */
#define MC_SAME_CALL_NS (250 * MC_NS_PER_MS)

/* Two sessions may hold the same calls, so one at a time is the source of each kind. */
struct mc_claim {
	uint64_t session;
	unsigned int trace;
	struct mc_span counted;
	struct mc_span skipped;
};

/* What one event per call needs. */
struct mc_call_state {
	GHashTable *threads;
	struct mc_calling_thread *recent_thread;
	struct mc_live_table live[2]; /* the heap's, and those of the user's own allocators */
	uint64_t live_bytes;
	uint64_t peak_bytes;
	uint64_t peak_number;
};

/* The totals that were written together, with what the timeline has yet to show of them. */
struct mc_round {
	uint64_t id;	  /* since_ns as the trace gives it, or 0 */
	int64_t since_ns; /* its changes were made from then until first_ns */
	int64_t first_ns; /* these two are the times of its events */
	int64_t last_ns;
	struct mc_bucket amounts;
};

/* What totals need, whether they come as events of their own or in batches. */
struct mc_totals_state {
	struct mc_round round;
	/* The rest is for batches, whose ids are the table's own, but for those of strings. */
	GArray *strings; /* uint32_t: the id in aggregator->strings; NULL if there are no batches */
	GArray *depths;	 /* uint16_t, by node */
	GString *continued; /* the data of a batch that goes on in the next event, or NULL */
	bool cut;	    /* an earlier part of that batch is missing */
};

/* An image may have both, which never count the same call. */
enum mc_row_source {
	MC_TOTALS,
	MC_CALLS,
	MC_ROW_SOURCES
};

struct mc_block_record {
	struct memcaller_block block;
	enum mc_row_source source; /* among the calls, block.row is an index plus 1 */
};

/* What is known of a process while traces are read. Who it is goes straight into "process". */
struct mc_raw_image {
	uint64_t id;
	struct mc_aggregator *aggregator;
	enum mc_source source;
	struct mc_process *process;	/* NULL until there is something to say about it */
	struct mc_recording *recording; /* or NULL */
	int64_t start_ns;
	int64_t end_ns;
	int64_t gone_ns; /* when it ended, which is before the trace tells of it */
	bool described;
	bool began; /* the trace has it from its start */
	bool exited;
	bool filtered; /* a session's filter chose among its calls */
	bool no_frees;
	bool missed_calls;  /* some that only one of two sessions had */
	bool unattributed;  /* holds what no process could be charged with; "process" is its own */
	bool in_this_trace; /* among aggregator->in_this_trace */
	bool totals_merged; /* so a repeat of them must not count */
	bool seen_late;	    /* some row is MC_ROW_FIRST_SEEN_LATE */
	bool modules_sorted;
	uint64_t rows_sent, rows_seen;
	uint64_t calls_sent, calls_seen;
	uint64_t next_batch; /* its sequence number */
	uint64_t bad_batches;
	uint64_t heap_bytes; /* as the timeline has it */
	uint64_t peak_bytes;
	struct mc_span rounds; /* from the start of the first round that counts to the last's end */
	int64_t first_round_ns;	       /* when the first of all was written, or 0 */
	struct mc_claim *claims;       /* by kind, up to io */
	GArray *modules;	       /* struct mc_traced_module */
	unsigned int distinct_modules; /* as of the latest sort */

	/* These are freed once it has ended, and its rows are merged. */
	struct mc_raw_table *tables[MC_ROW_SOURCES]; /* each is there if its state below is */
	struct mc_totals_state *totals;
	struct mc_call_state *calls;
	struct mc_held held;
	GArray *blocks; /* struct mc_block_record */
};

struct mc_recording {
	uint64_t id;
	uint64_t processes_sent;
	uint64_t processes_seen;
	uint8_t flags;
};

struct mc_aggregator {
	struct mc_profile *profile;
	struct mc_profile *merged; /* the rows of ended processes, with frames yet to be named */
	struct mc_losses *losses;
	bool unseen;			/* as in a profile */
	struct mc_string_table strings; /* id 0 is "" */
	GHashTable *by_id;
	GPtrArray *images;
	GPtrArray *in_this_trace; /* the images that it has added to */
	GQueue ended;		  /* the latest images to end, which have yet to be merged */
	struct mc_raw_image *recent_image;
	GHashTable *recordings;
	struct mc_span spans[MC_SOURCE_COUNT];
	struct mc_timeline timelines[MC_SOURCE_COUNT];
	unsigned int trace; /* how many came before this one */
	struct mc_moment now;
	struct mc_window window;
	struct mc_span window_ns;  /* set by the first event */
	struct mc_span late_round; /* the first of the rounds that end after the window */
	bool keep_blocks;
	uint32_t node_cache[MC_CACHED_NODES];
};

static inline bool mc_before_window(const struct mc_aggregator *aggregator, int64_t ns)
{
	return ns < aggregator->window_ns.first_ns;
}

static inline bool mc_after_window(const struct mc_aggregator *aggregator, int64_t ns)
{
	return ns > aggregator->window_ns.last_ns;
}

/* image.c */
void mc_raw_image_add_module(struct mc_raw_image *image, const struct mc_traced_module *module);
/* The module is NULL if none covers the frame. */
struct mc_site mc_raw_image_locate(struct mc_raw_image *image, const struct mc_raw_frame *frame);
/* Keeps it only if it will be needed, for perf's data addresses. */
void mc_raw_image_add_block(struct mc_raw_image *image, const struct mc_block_record *record);
void mc_raw_image_free_tables(struct mc_raw_image *image);
void mc_raw_image_clear(void *image);

/* aggregator.c */
/* Never NULL, and valid as long as the aggregator. */
struct mc_raw_image *mc_aggregator_image(struct mc_aggregator *aggregator, uint64_t id);
uint32_t mc_aggregator_string_id(struct mc_aggregator *aggregator, const char *text);
struct mc_process *mc_raw_image_process(struct mc_raw_image *image);
/* Notes that the present event is of use, and is about this image. */
void mc_raw_image_touch(struct mc_raw_image *image);
bool mc_raw_image_is_private(const struct mc_raw_image *image);
bool mc_raw_image_predates_trace(const struct mc_raw_image *image);
bool mc_source_is_reported(const struct mc_aggregator *aggregator, enum mc_source source);
/* The timeline's bucket for the present event, or the window's first. */
struct mc_bucket *mc_raw_image_bucket(const struct mc_raw_image *image);
/* A time that isn't in this clock's past is unknown, and gives the present. */
int64_t mc_since_epoch(const struct mc_moment *now, uint64_t clock_ns);

/* totals.c */
/* NULL if the image's totals are merged already, or come the other way. */
struct mc_totals_state *mc_totals_of(struct mc_raw_image *image, bool batches);
/* Makes the image's round the present event's. Returns false if that is after the window. */
bool mc_totals_begin_round(struct mc_raw_image *image, uint64_t since_ns);
/* Gives a row its counts as of that round. With "whole", the trace has all its earlier ones. */
void mc_totals_update(struct mc_raw_image *image, uint32_t index, const uint64_t *metrics,
		      bool whole);
void mc_totals_flush_round(struct mc_raw_image *image);
/* The row with this id in the trace, or NULL. */
const struct mc_raw_row *mc_totals_find(const struct mc_raw_image *image, uint64_t id);
/* What the row had counted before the window, or NULL for nothing. */
const struct mc_raw_row *mc_totals_baseline(const struct mc_raw_image *image, uint32_t index);

/* calls.c */
void mc_calls_copy_peak(const struct mc_call_state *calls, struct mc_raw_row *row);

/* short-stacks.c and coverage.c */
void mc_warn_of_short_stacks(struct mc_profile *profile);
void mc_coverage_publish(struct mc_aggregator *aggregator, bool running);

/* publish.c */
/* Queues the image's rows to be merged with those of other ended processes, and freed. */
void mc_raw_image_retire(struct mc_raw_image *image);

#endif /* MC_READ_AGGREGATOR_IMAGE_H */
