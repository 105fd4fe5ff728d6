/* SPDX-License-Identifier: MIT */
/* The aggregator's insides. */
#ifndef MC_READ_AGGREGATOR_IMAGE_H
#define MC_READ_AGGREGATOR_IMAGE_H

#include "read/aggregator/aggregator.h"
#include "read/aggregator/live.h"
#include "read/aggregator/piles.h"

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

/* Interned within an image. */
struct mc_raw_stack {
	struct mc_addresses addresses;
	uint32_t hash;
	uint32_t users;	     /* the entries that point here */
	uint32_t named_with; /* how many mappings the image had when "named" was set */
	struct mc_stack named;
	bool is_named;
	struct mc_entry *recent; /* where the latest call from this stack was counted */
	uint64_t frames[];
};

/* A row's counts as they stood before the window. */
struct mc_baseline {
	uint64_t metrics[MC_METRIC_COUNT];
	struct mc_histogram sizes;
	bool inside; /* the row was first seen inside the window, and these are its counts then */
	bool fresh;  /* that was its first event ever */
};

/* A row of totals, or the calls that agree in kind, op, scope, thread and stack. */
struct mc_entry {
	uint64_t row; /* 0 for calls. First, as the key of image->rows. */
	struct mc_raw_stack *stack;
	struct mc_raw_stack *owner; /* or NULL */
	const char *op;
	const char *scope;
	const char *thread;
	const char *kernel_stack;
	int32_t tid;
	uint32_t index; /* in image->entries */
	uint8_t kind;
	uint8_t flags;
	/* Totals: the clock of the latest event. Calls: the peak whose share the metrics hold. */
	uint64_t stamp;
	uint64_t metrics[MC_METRIC_COUNT];
	struct mc_histogram sizes;
	struct mc_baseline *baseline; /* or NULL */
};

struct mc_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t bias;
	uint64_t reach; /* once sorted: the greatest end up to here */
	uint32_t generation;
	const struct mc_module *module;
};

/* Two sessions may hold the same calls, so one at a time is the source of each kind. */
struct mc_claim {
	uint64_t session;
	unsigned int trace;
	struct mc_span counted;
	struct mc_span skipped;
};

/* What only one event per call needs. */
struct mc_call_state {
	GHashTable *entries;
	GHashTable *threads;
	struct mc_aggregator_thread *recent_thread;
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

struct mc_block_record {
	struct memcaller_block block;
	struct mc_entry *entry; /* for an allocation known from its call, which has no row */
};

struct mc_aggregator_image {
	uint64_t id; /* first, as the key of aggregator->by_id */
	enum mc_source source;
	struct mc_process *process; /* NULL until there is something to say about it */
	uint64_t recording;
	int64_t start_ns;
	int64_t end_ns;
	int64_t gone_ns; /* when it ended, which is before the trace tells of it */
	bool described;
	bool began; /* the trace has it from its start */
	bool exited;
	bool filtered; /* a session's filter chose among its calls */
	bool no_frees;
	bool spare;	   /* holds what no process could be charged with; "process" is its own */
	bool listed;	   /* among aggregator->unsettled */
	bool totals_final; /* they have been added up, and a repeat must not count */
	bool mappings_sorted;
	uint64_t rows_sent, rows_seen;
	uint64_t calls_sent, calls_seen;
	uint64_t heap_bytes; /* as the timeline has it */
	uint64_t peak_bytes;

	GArray *mappings;
	unsigned int distinct_mappings; /* as of the latest sort */
	GHashTable *stacks;
	GPtrArray *entries;
	GHashTable *rows;
	GArray *blocks; /* struct mc_block_record */
	struct mc_piles piles;
	struct mc_call_state *calls;
	struct mc_claim *claims; /* by kind, up to io */
	struct mc_round *round;
	struct mc_batch_state *batches;
	uint64_t next_batch; /* its sequence number */
	uint64_t bad_batches;
	bool batch_is_open; /* the latest batch event said that another follows */
};

struct mc_recording {
	uint64_t id; /* first, as the key of aggregator->recordings */
	uint64_t processes_sent;
	uint64_t processes_seen;
	uint8_t flags;
	bool seen;
};

struct mc_source_state {
	struct mc_span span;
	struct mc_discards discards;
	struct mc_timeline timeline;
};

struct mc_aggregator {
	struct mc_profile *profile;
	/* The warnings so far, and the rows of finished processes, with frames yet to be named. */
	struct mc_profile *settled;
	GHashTable *by_id;
	GPtrArray *images;
	GPtrArray *unsettled; /* the images that this trace has added counts to */
	GQueue ended;	      /* the latest images to end */
	struct mc_aggregator_image *recent_image;
	GHashTable *recordings;
	struct mc_source_state sources[MC_SOURCE_COUNT];
	struct mc_span stream_beginnings;
	unsigned int trace; /* how many came before this one */
	struct mc_moment now;
	struct mc_window window;
	struct mc_span window_ns; /* set by the first event */
	bool keep_blocks;
};

static inline bool mc_before_window(const struct mc_aggregator *aggregator)
{
	return aggregator->now.ns < aggregator->window_ns.first_ns;
}

static inline bool mc_after_window(const struct mc_aggregator *aggregator)
{
	return aggregator->now.ns > aggregator->window_ns.last_ns;
}

/* aggregator.c */
/* A time that isn't in this clock's past is unknown, and gives the present. */
int64_t mc_since_epoch(const struct mc_moment *now, uint64_t clock_ns);
struct mc_process *mc_image_process(struct mc_aggregator *aggregator,
				    struct mc_aggregator_image *image);
struct mc_recording *mc_recording_of(struct mc_aggregator *aggregator, uint64_t id);
void mc_image_unsettle(struct mc_aggregator *aggregator, struct mc_aggregator_image *image);
/* The present bucket of the timeline, or the window's first. */
struct mc_bucket *mc_aggregator_bucket(struct mc_aggregator *aggregator);

/* image.c */
typedef void mc_entry_taker(void *data, struct mc_aggregator_image *image, struct mc_entry *entry);
struct mc_raw_stack *mc_image_stack(struct mc_aggregator_image *image,
				    const struct mc_addresses *like);
struct mc_entry *mc_image_add_entry(struct mc_aggregator_image *image, const struct mc_entry *like);
void mc_image_add_mapping(struct mc_aggregator_image *image, const struct mc_mapping *mapping);
void mc_image_sort_mappings(struct mc_aggregator_image *image);
/* Fills in a site for each frame. Returns false if one lacks a module that it should have. */
bool mc_image_locate(struct mc_aggregator_image *image, const struct mc_addresses *stack,
		     struct mc_site *sites);
/* Hands each entry over and then frees it, with its stacks if it was their last user. */
void mc_image_drain(struct mc_aggregator_image *image, mc_entry_taker *take, void *data);
/* Frees the stacks, the entries and the live blocks. */
void mc_image_empty(struct mc_aggregator_image *image);
void mc_image_free(void *image);

/* calls.c */
void mc_calls_settle_peak(const struct mc_call_state *calls, struct mc_entry *entry);
void mc_calls_free(struct mc_call_state *calls);
/* Whether calls were skipped that the session which was counted doesn't have. */
bool mc_claim_missed_calls(const struct mc_claim *claim);
void mc_warn_of_missed_calls(struct mc_profile *profile);

/* batches.c */
void mc_batches_free(struct mc_batch_state *state);

/* totals.c */
/* Makes image->round the present event's. "since_ns" is 0 if the event lacks it. */
void mc_totals_begin_round(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
			   uint64_t since_ns);
/* Gives a row its counts as of image->round. */
void mc_totals_update(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
		      struct mc_entry *entry, const uint64_t *metrics);
void mc_totals_flush_round(struct mc_aggregator *aggregator, struct mc_aggregator_image *image);
/* Takes off what came before the window. The caller clears the sizes. */
void mc_totals_in_window(const struct mc_aggregator *aggregator,
			 const struct mc_aggregator_image *image, const struct mc_entry *entry,
			 uint64_t *metrics, struct mc_histogram *sizes);

/* publish.c */
/* Adds the image's entries to aggregator->settled and frees them, unless more may come. */
void mc_image_settle(struct mc_aggregator *aggregator, struct mc_aggregator_image *image);

/* blocks.c */
void mc_blocks_record(struct mc_aggregator_image *image, const struct mc_block_record *record);
/* The stacks of the image's entries must have been named. */
void mc_blocks_publish(struct mc_profile *profile, struct mc_aggregator_image *image);
void mc_blocks_sort(struct mc_profile *profile);

/* short_stacks.c */
void mc_warn_of_short_stacks(struct mc_profile *profile);

/* coverage.c */
bool mc_image_predates_trace(const struct mc_aggregator *aggregator,
			     const struct mc_aggregator_image *image);
bool mc_source_is_reported(const struct mc_aggregator *aggregator, enum mc_source source);
void mc_peak_publish(struct mc_aggregator *aggregator);
void mc_coverage_publish(struct mc_aggregator *aggregator, bool running);

#endif /* MC_READ_AGGREGATOR_IMAGE_H */
