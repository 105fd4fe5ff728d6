/* SPDX-License-Identifier: MIT */
/* Two profiles, matched by function names so that builds and address layouts may differ. */
#ifndef MC_EXPLAIN_DIFF_H
#define MC_EXPLAIN_DIFF_H

#include "model/options.h"

enum mc_side {
	MC_OLD,
	MC_NEW,
	MC_SIDES
};

/* A kind, one of its callers, or one of a caller's stacks. */
struct mc_change {
	const struct mc_change *whole;
	const char *name; /* NULL for a stack */
	uint32_t stack;	  /* a node of diff->stacks, whose innermost name is the op */
	uint64_t values[MC_SIDES];
	bool present[MC_SIDES];
	bool estimated;
	bool fails;
	bool several_lines;	  /* in one of the profiles, so that none stands for the whole */
	const struct mc_row *row; /* the heaviest, from the new profile if it has any */
	GPtrArray *parts; /* struct mc_change, or NULL for a stack. See mc_change_parts(). */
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
	struct mc_warnings warnings;
	struct mc_stack_tree stacks; /* its frames are the GQuarks of names */
	bool fails;
};

/* The caller sets the profiles, paths and gate. Rows' callers are changed so that both agree. */
bool mc_diff_compare(struct mc_diff *diff, const struct mc_options *options, GError **error);

/* Frees the profiles too. */
void mc_diff_clear(struct mc_diff *diff);

/* Sorts and returns them: those that fail, and then the greatest change first. */
const GPtrArray *mc_change_parts(const struct mc_diff *diff, const struct mc_change *change);

/* "grew", "shrank", "appeared", "vanished" or "unchanged". */
const char *mc_change_status(const struct mc_change *change);

static inline uint64_t mc_change_size(const struct mc_change *change)
{
	return MAX(change->values[MC_OLD], change->values[MC_NEW]) -
	       MIN(change->values[MC_OLD], change->values[MC_NEW]);
}

#endif /* MC_EXPLAIN_DIFF_H */
