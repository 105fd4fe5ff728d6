/* SPDX-License-Identifier: MIT */
/* A section's stacks by function, without the libraries at their inner end or the start-up code. */
#ifndef MC_REPORT_TEXT_FUNCTIONS_H
#define MC_REPORT_TEXT_FUNCTIONS_H

#include "model/fold.h"
#include "report/text/view.h"

struct mc_cost {
	uint64_t value;
	bool estimated;
	bool present; /* some row is behind it, though perhaps with a value of 0 */
};

/* The tree's frames are names, and a function that calls itself has one node. */
struct mc_function_tree {
	struct mc_stack_tree tree;
	struct mc_string_table names;
	struct mc_cost *self; /* by node */
	bool full_names;
};

void mc_function_tree_init(struct mc_function_tree *functions, const struct mc_view *view,
			   const struct mc_section *section);
void mc_function_tree_clear(struct mc_function_tree *functions);

static inline void mc_cost_add(struct mc_cost *total, struct mc_cost more, enum mc_metric metric)
{
	total->value = mc_metric_combine(metric, total->value, more.value);
	total->estimated |= more.estimated;
	total->present |= more.present;
}

#endif /* MC_REPORT_TEXT_FUNCTIONS_H */
