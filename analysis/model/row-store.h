/* SPDX-License-Identifier: MIT */
/* Where a profile keeps its rows. For the model alone. */
#ifndef MC_MODEL_ROW_STORE_H
#define MC_MODEL_ROW_STORE_H

#include "model/rows.h"

struct mc_row_store {
	GPtrArray *chunks; /* each an array of rows */
	uint32_t count;
	/* Most stacks have one row, which takes no hashing to find. */
	GArray *first_at_node; /* uint32_t: a row's id plus 1, or 0 */
	GHashTable *others;
	GArray *extras; /* struct mc_row_extra */
};

/* What doesn't fit in row->packed. Most rows have one size, and need none. */
struct mc_row_extra {
	struct mc_histogram sizes;
	uint64_t held_bytes;
};

static inline gboolean mc_same_row_key(const void *left, const void *right)
{
	const struct mc_row *a = left, *b = right;

	return a->tags->key == b->tags->key && mc_same_stack(a->stack, b->stack) &&
	       mc_same_stack(a->owner, b->owner);
}

#endif /* MC_MODEL_ROW_STORE_H */
