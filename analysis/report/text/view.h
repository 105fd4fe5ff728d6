/* SPDX-License-Identifier: MIT */
/* What the parts of the text report share. */
#ifndef MC_REPORT_TEXT_VIEW_H
#define MC_REPORT_TEXT_VIEW_H

#include "common/units.h"
#include "explain/groups.h"
#include "model/fold.h"
#include "report/text/terminal.h"

struct mc_view {
	const struct mc_profile *profile;
	const struct mc_options *options;
	struct mc_terminal terminal;
	unsigned int entries; /* the most that a list may show */
	bool compact;	      /* no blank lines or remainders */
	bool any_estimated;   /* mc_view_survey() sets these two */
	bool lacks_names;
};

/* One kind's rows, ranked. */
struct mc_section {
	enum memcaller_kind kind;
	struct mc_order order;
	struct mc_group *all;
	GPtrArray *groups;
};

/* False, with nothing to free, if the kind has no rows or lacks the metric. */
bool mc_section_init(struct mc_section *section, const struct mc_view *view,
		     enum memcaller_kind kind);

/* In the metric's unit, with a "~" if estimated. */
struct mc_number mc_amount(enum mc_metric metric, uint64_t value, bool estimated);

/* False for a value that is too small a share to be listed. */
bool mc_view_lists(const struct mc_view *view, uint64_t value, uint64_t whole);

void mc_view_gap(const struct mc_view *view);

/* Adds two cells: the row's caller, and where that is. */
void mc_add_caller(struct mc_table *table, const struct mc_view *view, const struct mc_row *row,
		   bool with_line);

/* A gap, the section's title and totals, then the remark, which may be NULL. */
void mc_write_headline(const struct mc_view *view, const struct mc_section *section,
		       const char *remark);

/* The report's first lines, and its last. */
void mc_view_survey(struct mc_view *view);
void mc_write_subject(const struct mc_view *view);
void mc_write_caveats(const struct mc_view *view, unsigned int most_warnings);

/* A section that has no room, in one line. */
void mc_write_brief(const struct mc_view *view, const struct mc_section *section);

/* All kinds together, by time. Both lists are in that order: see mc_rank_by_time(). */
void mc_write_overview(const struct mc_view *view, const struct mc_section *sections,
		       unsigned int count, const GPtrArray *callers);

/* The ways to show a section. */
void mc_write_callers(const struct mc_view *view, const struct mc_section *section);
void mc_write_accesses(const struct mc_view *view, const struct mc_section *section);
void mc_write_tree(const struct mc_view *view, const struct mc_section *section);
void mc_write_inclusive(const struct mc_view *view, const struct mc_section *section);
void mc_write_histograms(const struct mc_view *view, const struct mc_section *section);
void mc_write_source(const struct mc_view *view, const struct mc_section *section);

/* Explains the kernel's most sampled call chains. */
void mc_write_kernel_chains(const struct mc_view *view, const struct mc_section *section,
			    unsigned int count);

/* Memory that was reserved, against what was touched: a record for each line that allocates. */
GPtrArray *mc_reservations(const struct mc_profile *profile);

/* Callers whose memory was hardly touched cost nothing: leave them unranked, and name them. */
void mc_drop_untouched(struct mc_section *heap, const GPtrArray *reservations);
void mc_write_untouched(const struct mc_view *view, const GPtrArray *reservations);

/* Lists every large owner. */
void mc_write_reservations(const struct mc_view *view, const GPtrArray *reservations);

/*
 * functions.c: a section's stacks by function, without the libraries at their inner end or the
 * start-up code.
 */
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

/*
 * kernel-phrases.c: the kernel's well-known functions, explained for someone who has never read its
 * code.
 */

/* What the function does, or NULL. Functions of one family share a pointer. */
const char *mc_kernel_phrase(const char *function);

#endif /* MC_REPORT_TEXT_VIEW_H */
