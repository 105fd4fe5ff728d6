// SPDX-License-Identifier: MIT
#include "explain/select.h"

#include <string.h>

#include "explain/groups.h"
#include "explain/origin.h"

#define FOCUSED 0x1
#define IGNORED 0x2

bool mc_select_check(const struct mc_options *options, GError **error)
{
	struct mc_order order;

	if (!mc_order_parse(&order, options, error))
		return false;
	if (order.metric >= 0 && options->kinds &&
	    !(mc_metrics[order.metric].kinds & options->kinds))
		return mc_fail(error, "no kind that --kind names has the metric %s; leave one out",
			       mc_metrics[order.metric].name);
	return true;
}

static unsigned int marks_on(const struct mc_stack *stack, const uint8_t *marks)
{
	unsigned int found = 0;

	for (uint32_t i = 0; stack && i < stack->depth; i++)
		found |= marks[stack->frames[i]->id];
	return found;
}

void mc_select_stacks(struct mc_profile *profile, const struct mc_options *options)
{
	g_autofree uint8_t *marks = mc_side_table(profile->frames, sizeof(uint8_t));
	unsigned int kept = 0;

	if (!options->focus && !options->ignore)
		return;
	for (unsigned int i = 0; i < profile->frames->len; i++) {
		if (options->focus && mc_frame_matches(profile->frames->pdata[i], options->focus))
			marks[i] |= FOCUSED;
		if (options->ignore && mc_frame_matches(profile->frames->pdata[i], options->ignore))
			marks[i] |= IGNORED;
	}
	for (unsigned int i = 0; i < profile->rows->len; i++) {
		struct mc_row *row = mc_profile_row(profile, i);

		if (marks_on(row->stack, marks) == (options->focus ? FOCUSED : 0))
			profile->rows->pdata[kept++] = row;
	}
	g_ptr_array_set_size(profile->rows, kept);
}

static bool has_op(const char *list, const char *op)
{
	g_auto(GStrv) ops = g_strsplit_set(list, ", ", 0);

	return op && g_strv_contains((const char *const *)ops, op);
}

void mc_select_kinds(struct mc_profile *profile, const struct mc_options *options)
{
	unsigned int kinds = options->kinds ?: MC_ALL_KINDS, kept = 0;

	g_ptr_array_set_size(profile->other_rows, 0);
	for (unsigned int i = 0; i < profile->rows->len; i++) {
		struct mc_row *row = mc_profile_row(profile, i);

		if (kinds & MC_KIND_BIT(row->kind) &&
		    (!options->op || has_op(options->op, row->op)))
			profile->rows->pdata[kept++] = row;
		else
			g_ptr_array_add(profile->other_rows, row);
	}
	g_ptr_array_set_size(profile->rows, kept);
	for (unsigned int i = profile->findings->len; i--;)
		if (!(kinds &
		      MC_KIND_BIT(g_array_index(profile->findings, struct mc_finding, i).kind)))
			g_array_remove_index(profile->findings, i);
}

GPtrArray *mc_rows_of(const struct mc_profile *profile, unsigned int kinds)
{
	GPtrArray *rows = g_ptr_array_new();

	for (unsigned int i = 0; i < profile->rows->len; i++)
		if (kinds & MC_KIND_BIT(mc_profile_row(profile, i)->kind))
			g_ptr_array_add(rows, mc_profile_row(profile, i));
	return rows;
}

enum mc_metric mc_metric_for(enum memcaller_kind kind, const struct mc_options *options)
{
	struct mc_order order;

	if (mc_order_parse(&order, options, NULL) && order.metric >= 0)
		return order.metric;
	if (kind == MEMCALLER_KIND_ACCESS)
		return MC_METRIC_WEIGHT;
	/* A mapping's size is address space, which costs nothing. */
	return kind == MEMCALLER_KIND_MAP || kind >= MEMCALLER_KIND_FAULT ? MC_METRIC_CALLS
									  : MC_METRIC_BYTES;
}

enum mc_metric mc_metric_in(const struct mc_profile *profile, enum memcaller_kind kind,
			    const struct mc_options *options)
{
	enum mc_metric metric = mc_metric_for(kind, options);

	if (kind != MEMCALLER_KIND_ACCESS || metric != MC_METRIC_WEIGHT)
		return metric;
	for (unsigned int i = 0; i < profile->rows->len; i++)
		if (mc_profile_row(profile, i)->metrics[metric])
			return metric;
	return MC_METRIC_CALLS;
}
