// SPDX-License-Identifier: MIT
/* The rows that a report is about. */
#include "explain/labels.h"
#include "explain/explain.h"
#include "model/fold.h"

#define FOCUSED 0x1
#define IGNORED 0x2

static uint32_t marks_of(void *data, const struct mc_frame *frame)
{
	const struct mc_options *options = data;

	return (options->focus && mc_frame_matches(frame, options->focus) ? FOCUSED : 0) |
	       (options->ignore && mc_frame_matches(frame, options->ignore) ? IGNORED : 0);
}

static void list_by_kind(struct mc_profile *profile)
{
	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		g_ptr_array_set_size(profile->rows_of[kind], 0);
	mc_for_each_row(row, profile->rows)
		g_ptr_array_add(profile->rows_of[row->kind], row);
}

void mc_select_stacks(struct mc_profile *profile, const struct mc_options *options)
{
	g_auto(mc_fold) marks = { profile, marks_of, mc_fold_any, .data = (void *)options };
	unsigned int kept = 0;

	if (options->focus || options->ignore) {
		mc_for_each_row(row, profile->rows)
			if (mc_fold_node(&marks, row->stack.node) == (options->focus ? FOCUSED : 0))
				profile->rows->pdata[kept++] = row;
		g_ptr_array_set_size(profile->rows, kept);
	}
	list_by_kind(profile);
}

void mc_select_kinds(struct mc_profile *profile, const struct mc_options *options)
{
	g_auto(GStrv) ops = options->op ? g_strsplit_set(options->op, ", ", 0) : NULL;
	unsigned int kinds = options->kinds ?: MC_ALL_KINDS, kept = 0;

	if (!options->kinds && !ops)
		return;
	mc_for_each_row(row, profile->rows) {
		const char *op = row->tags->op;

		if (kinds & MC_KIND_BIT(row->kind) &&
		    (!ops || (op && g_strv_contains((const char *const *)ops, op))))
			profile->rows->pdata[kept++] = row;
		else
			g_ptr_array_add(profile->other_rows, row);
	}
	g_ptr_array_set_size(profile->rows, kept);
	list_by_kind(profile);
	for (unsigned int i = profile->findings->len; i--;)
		if (!(kinds & MC_KIND_BIT(mc_profile_finding(profile, i)->kind)))
			g_array_remove_index(profile->findings, i);
}
