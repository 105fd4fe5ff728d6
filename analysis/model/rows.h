/* SPDX-License-Identifier: MIT */
/* A profile's rows: one for each distinct key of tags, stack and owner. A row never moves. */
#ifndef MC_MODEL_ROWS_H
#define MC_MODEL_ROWS_H

#include "model/profile.h"

struct mc_row {
	const struct mc_tags *tags;
	struct mc_stack stack;
	struct mc_stack owner; /* faults and accesses: who allocated the memory, or node 0 */
	uint8_t kind;	       /* these two repeat the tags' */
	bool estimated;
	bool listed;	 /* it has been added since the rows were last reset */
	uint32_t id;	 /* the order of creation */
	uint32_t packed; /* see mc_row_sizes() and mc_row_held() */

	/* explain/ sets these. Each node is on the row's stack, or 0. */
	uint32_t blame;
	uint32_t caller; /* the same, or further up where the blame falls on a shared helper */
	uint32_t owner_caller;	     /* likewise on the owner's stack */
	const struct mc_row *inside; /* a row of the traced call during which this one happened */
	uint64_t own_ns;	     /* its time, less that of the rows inside it */

	uint64_t metrics[MC_METRIC_COUNT];
};

/* The row with this key, which starts with no counts. Add to its metrics with mc_metrics_add(). */
struct mc_row *mc_profile_row_for(struct mc_profile *profile, const struct mc_tags *tags,
				  struct mc_stack stack, struct mc_stack owner);

void mc_row_add_size(struct mc_profile *profile, struct mc_row *row, unsigned int bucket,
		     uint64_t calls);
void mc_row_add_sizes(struct mc_profile *profile, struct mc_row *row,
		      const struct mc_histogram *sizes);

/* A view, which lasts until the row changes or the caller's block ends. Don't clear it. */
#define mc_row_sizes(profile, row) mc_row_unpack_sizes(profile, row, &(uint64_t){ 0 })
struct mc_histogram mc_row_unpack_sizes(const struct mc_profile *profile, const struct mc_row *row,
					uint64_t *room);

/* The most bytes that the row held in several large blocks at once, or 0 if that isn't known. */
uint64_t mc_row_held(const struct mc_profile *profile, const struct mc_row *row);
void mc_row_add_held(struct mc_profile *profile, struct mc_row *row, uint64_t bytes);

/* Above every row's id. */
uint32_t mc_row_id_limit(const struct mc_profile *profile);

/* Takes every row out of profile->rows. One that is asked for again has its id, and no counts. */
void mc_profile_reset_rows(struct mc_profile *profile);

/* By kind, then the most bytes and calls first, then by key: the same for any order of input. */
int mc_row_compare(const struct mc_row *a, const struct mc_row *b);

/* By a metric, and where that is equal, by that order. */
static inline bool mc_row_outweighs(const struct mc_row *a, const struct mc_row *b,
				    enum mc_metric metric)
{
	if (a->metrics[metric] != b->metrics[metric])
		return a->metrics[metric] > b->metrics[metric];
	return mc_row_compare(a, b) < 0;
}

/* A copy of profile->rows in that order. */
GPtrArray *mc_sorted_rows(const struct mc_profile *profile);

/* A large profile is far beyond the caches, so rows and their nodes are fetched ahead of use. */
static inline bool mc_fetch_rows_ahead(const GPtrArray *rows, struct mc_row *const *at)
{
	if ((size_t)(at - (struct mc_row **)rows->pdata) + 16 < rows->len) {
		for (size_t offset = 0; offset < sizeof(**at) + 63; offset += 64)
			__builtin_prefetch((const char *)at[16] + MIN(offset, sizeof(**at) - 1));
		__builtin_prefetch(&at[8]->tags->profile->tree.nodes[at[8]->stack.node]);
	}
	return true;
}

#define mc_for_each_row(row, rows) \
	mc_for_each_while(struct mc_row, row, rows, mc_fetch_rows_ahead(rows, row##_at))

/* The frame of a node of the row's stack or owner, or NULL for node 0. */
static inline const struct mc_frame *mc_row_frame(const struct mc_row *row, uint32_t node)
{
	return mc_node_frame(row->tags->profile, node);
}

static inline bool mc_row_is_from_libc(const struct mc_row *row)
{
	return row->stack.node && mc_frame_is_libc(mc_row_frame(row, row->stack.node));
}

static inline bool mc_row_is(const struct mc_row *row, const char *op)
{
	return !g_strcmp0(row->tags->op, op);
}

#endif /* MC_MODEL_ROWS_H */
