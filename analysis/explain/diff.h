/* SPDX-License-Identifier: MIT */
/* Two profiles, matched by function names so that builds and address layouts may differ. */
#ifndef MC_EXPLAIN_DIFF_H
#define MC_EXPLAIN_DIFF_H

#include <stdio.h>

#include "model/options.h"

enum mc_side {
	MC_OLD,
	MC_NEW,
	MC_SIDES
};

/* A kind, one of its callers, or one of a caller's stacks. */
struct mc_change {
	char *name; /* a stack's is its functions, innermost first, one to a line */
	uint64_t values[MC_SIDES];
	bool present[MC_SIDES];
	bool estimated;
	bool fails;
	bool several_lines[MC_SIDES]; /* of its callers, so that none stands for the whole */
	const struct mc_row *row;     /* the heaviest, from the new profile if it has any */
	GHashTable *by_name;
	GPtrArray *parts; /* struct mc_change, the greatest change first */
};

struct mc_gate {
	double percent; /* negative for no gate */
	int64_t floor;	/* negative for the metric's usual one */
};

struct mc_diff {
	struct mc_profile *profiles[MC_SIDES];
	const char *paths[MC_SIDES];
	enum mc_metric metric;
	struct mc_gate gate;
	struct mc_change *kinds; /* its parts are the kinds */
	GPtrArray *warnings;
	bool fails;
};

/* The caller sets the profiles, paths and gate. Rows' callers are changed so that both agree. */
bool mc_diff_compare(struct mc_diff *diff, const struct mc_options *options, GError **error);

/* Frees the profiles too. */
void mc_diff_clear(struct mc_diff *diff);

/* "grew", "shrank", "appeared", "vanished" or "unchanged". */
const char *mc_change_status(const struct mc_change *change);

static inline uint64_t mc_change_size(const struct mc_change *change)
{
	return MAX(change->values[MC_OLD], change->values[MC_NEW]) -
	       MIN(change->values[MC_OLD], change->values[MC_NEW]);
}

void mc_diff_write_text(const struct mc_diff *diff, const struct mc_options *options, FILE *out);
void mc_diff_write_json(const struct mc_diff *diff, FILE *out);

#endif /* MC_EXPLAIN_DIFF_H */
