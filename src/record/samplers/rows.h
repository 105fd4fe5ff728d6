/* SPDX-License-Identifier: MIT */
/* One process's sampled totals, and the distinct stacks that they refer to. */
#ifndef MC_RECORD_SAMPLERS_ROWS_H
#define MC_RECORD_SAMPLERS_ROWS_H

#include "common/perf/tasks.h"
#include "record/collector/collector.h"

enum mc_fault_type {
	MC_FAULT_MINOR,
	MC_FAULT_MAJOR,
	MC_FAULT_TYPES
};

/* Its pointers are compared as they are, and must last as long as the rows. */
struct mc_sampled_key {
	const char *op;
	const struct mc_perf_thread *thread; /* NULL if threads share the row */
	mc_stack_id stack;		     /* 0 if it is unknown */
	mc_stack_id owner;
	const char *kernel_stack;
	enum memcaller_kind kind;
	bool overflow;
};

struct mc_sampled_counts {
	uint64_t calls;
	uint64_t bytes;
	uint64_t time_ns;
	uint64_t inferred; /* the calls that were given another call's stack */
};

static inline void mc_sampled_counts_add(struct mc_sampled_counts *sum,
					 const struct mc_sampled_counts *more)
{
	sum->calls += more->calls;
	sum->bytes += more->bytes;
	sum->time_ns += more->time_ns;
	sum->inferred += more->inferred;
}

struct mc_sampled_rows {
	GHashTable *rows;
	struct mc_sampled_row *changed; /* a list of those with counts that were never emitted */
	struct mc_stacks stacks;
	GArray *image_nodes; /* for each of our nodes, its copy in the image's tree, or 0 */
	GHashTable *texts;
};

void mc_sampled_rows_init(struct mc_sampled_rows *rows);
void mc_sampled_rows_clear(struct mc_sampled_rows *rows);

/* These return the one lasting copy, or none if there are too many. */
mc_stack_id mc_sampled_rows_stack(struct mc_sampled_rows *rows,
				  const struct memcaller_stack *stack);
const char *mc_sampled_rows_text(struct mc_sampled_rows *rows, const char *text);

void mc_sampled_rows_add(struct mc_sampled_rows *rows, const struct mc_sampled_key *key,
			 const struct mc_sampled_counts *counts);

/* Moves the counts that were never emitted to the other's rows, with a reason for their stack. */
void mc_sampled_rows_fold(struct mc_sampled_rows *rows, struct mc_sampled_rows *into,
			  const char *reason);

void mc_sampled_rows_emit(struct mc_sampled_rows *rows, struct mc_collector *collector,
			  struct mc_image *image);

/* The counts of faults that each brought in a page of that size, or of the usual size if 0. */
struct mc_sampled_counts mc_fault_counts(enum mc_fault_type type, uint64_t faults,
					 uint64_t page_size);

static inline const char *mc_fault_op(enum mc_fault_type type)
{
	return type == MC_FAULT_MAJOR ? "major" : "minor";
}

#endif /* MC_RECORD_SAMPLERS_ROWS_H */
