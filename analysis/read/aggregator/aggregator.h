/* SPDX-License-Identifier: MIT */
/*
 * Adds up what traces hold: counts by process and by stack of raw addresses. Its memory follows the
 * distinct stacks and the live blocks, never the events. Addresses get their modules and names only
 * when a profile is published, since events may come in any order.
 */
#ifndef MC_READ_AGGREGATOR_AGGREGATOR_H
#define MC_READ_AGGREGATOR_AGGREGATOR_H

#include "symbols/symbols.h"

enum mc_source {
	MC_SOURCE_OWN,	   /* memcaller's events */
	MC_SOURCE_FOREIGN, /* LTTng's libc wrapper and kernel tracer */
	MC_SOURCE_COUNT
};

/* When and where the next event happened. */
struct mc_moment {
	int64_t ns;	   /* since the epoch; from 0 to MC_LATEST_NS */
	uint64_t clock_ns; /* the same on the host's CLOCK_MONOTONIC */
	uint64_t session;  /* tells traces apart, except for the chunks and snapshots of one */
	enum mc_source source;
};

#define MC_KERNEL_PATH "[kernel]"
#define MC_LATEST_NS (INT64_MAX / 2)

struct mc_list {
	const uint64_t *numbers;
	size_t length;
};

/* These three are as memcaller's own structs, for a target of any word size. */
struct mc_addresses {
	struct mc_list frames;
	uint32_t generation;
	uint8_t end;
};

struct mc_call_event {
	uint64_t image, size, address, source, duration_ns;
	enum memcaller_kind kind;
	const char *op;
	const char *scope, *thread; /* or NULL */
	int32_t tid;
	uint8_t flags; /* MEMCALLER_CALL_* */
	bool no_frees; /* its session doesn't record them */
	struct mc_addresses stack;
};

struct mc_totals_event {
	uint64_t image, row, since_ns;
	enum memcaller_kind kind;
	const char *op, *scope, *thread, *kernel_stack;
	int32_t tid;
	uint8_t flags; /* MEMCALLER_TOTALS_* */
	uint8_t first_bucket;
	struct mc_list sizes;
	struct mc_addresses stack, owner;
	uint64_t metrics[MC_METRIC_COUNT];
};

/* What LTTng says that it dropped. Counts wrap, since a trace's may run backwards. */
struct mc_discards {
	uint64_t events;
	uint64_t packets;
	uint64_t earlier_packets; /* before the first that a stream has */
	bool uncounted;
};

/* What the reader and the aggregator both add to, for every profile that is published. */
struct mc_losses {
	struct mc_warnings warnings;
	struct mc_discards discards[MC_SOURCE_COUNT];
	int64_t first_packet_ns; /* no stream has what came before; 0 if unknown */
};

/* Strings, modules and processes go into the profile at once; rows, when they are published. */
struct mc_aggregator *mc_aggregator_new(struct mc_profile *profile,
					const struct mc_options *options, struct mc_losses *losses);
void mc_aggregator_free(struct mc_aggregator *aggregator);

void mc_aggregator_advance(struct mc_aggregator *aggregator, const struct mc_moment *now);

void mc_aggregator_recording(struct mc_aggregator *aggregator,
			     const struct memcaller_recording *recording);
void mc_aggregator_process(struct mc_aggregator *aggregator,
			   const struct memcaller_process *process);
void mc_aggregator_process_end(struct mc_aggregator *aggregator,
			       const struct memcaller_process_end *end);

/* What an event of the same name says of an image. */
enum mc_fact {
	MC_FACT_PROCESS_BEGIN,
	MC_FACT_PROCESS_EXIT,
	MC_FACT_FILTERED,
};

void mc_aggregator_fact(struct mc_aggregator *aggregator, uint64_t image, enum mc_fact fact);
void mc_aggregator_notice(struct mc_aggregator *aggregator, const struct memcaller_notice *notice);
void mc_aggregator_module(struct mc_aggregator *aggregator, const struct memcaller_module *module,
			  struct mc_list build_id);
void mc_aggregator_string(struct mc_aggregator *aggregator, const struct memcaller_string *string);
void mc_aggregator_batch(struct mc_aggregator *aggregator, const struct memcaller_batch *batch);
void mc_aggregator_block(struct mc_aggregator *aggregator, const struct memcaller_block *block);

void mc_aggregator_totals(struct mc_aggregator *aggregator, const struct mc_totals_event *totals);
void mc_aggregator_call(struct mc_aggregator *aggregator, const struct mc_call_event *call);

/* Uses the call's image, tid, address and flags. */
void mc_aggregator_release(struct mc_aggregator *aggregator, const struct mc_call_event *call);

/* Whether any event has been of use. */
bool mc_aggregator_has_events(const struct mc_aggregator *aggregator);

/* Call it between traces. Processes that are over are added up, and their own rows freed. */
void mc_aggregator_next_trace(struct mc_aggregator *aggregator);

/*
 * Replaces the profile's rows, warnings, span and timeline with the state so far. While "running",
 * more is to come, and a missing end is no loss. Otherwise the aggregator can then only be freed.
 */
void mc_aggregator_publish(struct mc_aggregator *aggregator, struct mc_symbolizer *symbolizer,
			   bool running);

/* Hash tables that own structs whose first member is a uint64_t id. */

/* The struct with this id, which is added, zeroed, if it is new. A NULL table is made first. */
static inline void *mc_id_table_get(GHashTable **table, uint64_t id, size_t size)
{
	uint64_t *found = *table ? g_hash_table_lookup(*table, &id) : NULL;

	if (!*table)
		*table = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	if (!found) {
		found = g_malloc0(size);
		*found = id;
		g_hash_table_add(*table, found);
	}
	return found;
}

static inline void *mc_id_table_find(GHashTable *table, uint64_t id)
{
	return table ? g_hash_table_lookup(table, &id) : NULL;
}

#endif /* MC_READ_AGGREGATOR_AGGREGATOR_H */
