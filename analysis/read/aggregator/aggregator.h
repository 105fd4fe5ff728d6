/* SPDX-License-Identifier: MIT */
/*
 * Adds up what traces hold: counts by process and by stack of raw addresses. Its memory follows the
 * distinct stacks and the live blocks, never the events. Addresses get their modules and names only
 * when a profile is published, since events may come in any order.
 */
#ifndef MC_READ_AGGREGATOR_AGGREGATOR_H
#define MC_READ_AGGREGATOR_AGGREGATOR_H

#include "symbols/naming.h"

struct mc_aggregator;
struct mc_raw_image;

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

#define MC_LATEST_NS (INT64_MAX / 2)

/* As struct memcaller_stack, for a target of any word size. */
struct mc_addresses {
	const uint64_t *frames;
	uint32_t generation;
	uint16_t depth;
	uint8_t end;
};

struct mc_aggregator_call {
	enum memcaller_kind kind;
	const char *op;
	const char *scope;  /* "" for none */
	const char *thread; /* or NULL */
	int32_t tid;
	uint8_t flags; /* MEMCALLER_CALL_* */
	bool no_frees; /* its session doesn't record them */
	uint64_t size;
	uint64_t address;
	uint64_t source;
	uint64_t duration_ns;
	struct mc_addresses stack;
};

/* What a row of totals counts. */
struct mc_aggregator_row {
	enum memcaller_kind kind;
	const char *op;
	const char *scope;
	const char *kernel_stack;
	struct mc_addresses stack;
	struct mc_addresses owner;
};

/* What it has counted so far. */
struct mc_aggregator_counts {
	uint64_t row;
	uint64_t since_ns; /* of the previous round, or 0 if the event doesn't say */
	const char *thread;
	int32_t tid;
	uint8_t flags; /* MEMCALLER_TOTALS_* */
	uint64_t metrics[MC_METRIC_COUNT];
	struct mc_histogram sizes;
};

/* Strings, modules and processes go into the profile at once; rows, when they are published. */
struct mc_aggregator *mc_aggregator_new(struct mc_profile *profile,
					const struct mc_options *options);
void mc_aggregator_free(struct mc_aggregator *aggregator);

void mc_aggregator_advance(struct mc_aggregator *aggregator, const struct mc_moment *now);

/* Some stream holds events from this time on. */
void mc_aggregator_stream_began(struct mc_aggregator *aggregator, int64_t ns);

/* Never NULL, and valid as long as the aggregator. */
struct mc_raw_image *mc_aggregator_image(struct mc_aggregator *aggregator, uint64_t id);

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
void mc_aggregator_module(struct mc_aggregator *aggregator, const struct memcaller_module *module);
void mc_aggregator_string(struct mc_aggregator *aggregator, const struct memcaller_string *string);
void mc_aggregator_batch(struct mc_aggregator *aggregator, const struct memcaller_batch *batch);
void mc_aggregator_block(struct mc_aggregator *aggregator, const struct memcaller_block *block);

/* Makes every address of the image the kernel's. */
void mc_aggregator_kernel_image(struct mc_aggregator *aggregator, struct mc_raw_image *image);

void mc_aggregator_call(struct mc_aggregator *aggregator, struct mc_raw_image *image,
			const struct mc_aggregator_call *call);

/* Uses the call's tid, address and flags. */
void mc_aggregator_release(struct mc_aggregator *aggregator, struct mc_raw_image *image,
			   const struct mc_aggregator_call *call);

/* Returns false for a row that has yet to be defined, so that stacks are decoded only once. */
bool mc_aggregator_count(struct mc_aggregator *aggregator, struct mc_raw_image *image,
			 const struct mc_aggregator_counts *counts);
void mc_aggregator_define_row(struct mc_aggregator *aggregator, struct mc_raw_image *image,
			      uint64_t id, const struct mc_aggregator_row *key);

/* What LTTng says that it dropped. Counts wrap, since a trace's may run backwards. */
struct mc_discards {
	uint64_t events;
	uint64_t packets;
	uint64_t earlier_packets; /* before the first that a stream has */
	bool uncounted;
};

struct mc_discards *mc_aggregator_discards(struct mc_aggregator *aggregator, enum mc_source source);

/* A warning for every profile to be published. A lossy one makes it incomplete. */
void mc_aggregator_warn(struct mc_aggregator *aggregator, const char *id, bool lossy,
			const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Whether any event has been of use. */
bool mc_aggregator_has_events(const struct mc_aggregator *aggregator);

/* Call it between traces. Processes that are over are added up, and their own rows freed. */
void mc_aggregator_next_trace(struct mc_aggregator *aggregator);

/*
 * Replaces the profile's rows, warnings, span and timeline with the state so far. While "running",
 * more is to come, and a missing end is no loss. Otherwise the aggregator can then only be freed.
 */
void mc_aggregator_publish(struct mc_aggregator *aggregator, struct mc_namer *namer, bool running);

#endif /* MC_READ_AGGREGATOR_AGGREGATOR_H */
