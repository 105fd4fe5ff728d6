// SPDX-License-Identifier: MIT
/* The rows that a report is about. */
#include "explain/labels.h"
#include "explain/steps.h"
#include "model/fold.h"

#define FOCUSED 0x1
#define IGNORED 0x2

struct marker {
	const struct mc_profile *profile;
	uint8_t *by_frame;
};

static uint32_t add_marks(void *data, uint32_t marks, uint32_t node)
{
	const struct marker *marker = data;

	return marks | marker->by_frame[mc_node_frame_id(marker->profile, node)];
}

static void filter_stacks(struct mc_profile *profile, const struct mc_options *options)
{
	g_autofree uint8_t *marks = mc_side_table(profile->frames, sizeof(uint8_t));
	struct mc_fold fold = { profile, .step = add_marks,
				.data = &(struct marker){ profile, marks } };
	unsigned int kept = 0;

	for (unsigned int i = 0; i < profile->frames->len; i++) {
		if (options->focus && mc_frame_matches(profile->frames->pdata[i], options->focus))
			marks[i] |= FOCUSED;
		if (options->ignore && mc_frame_matches(profile->frames->pdata[i], options->ignore))
			marks[i] |= IGNORED;
	}
	for (unsigned int i = 0; i < profile->rows->len; i++) {
		struct mc_row *row = mc_profile_row(profile, i);

		if (mc_fold_node(&fold, row->stack.node) == (options->focus ? FOCUSED : 0))
			profile->rows->pdata[kept++] = row;
	}
	g_ptr_array_set_size(profile->rows, kept);
	g_free(fold.known);
}

static void list_by_kind(struct mc_profile *profile)
{
	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		g_ptr_array_set_size(profile->rows_of[kind], 0);
	for (unsigned int i = 0; i < profile->rows->len; i++) {
		struct mc_row *row = mc_profile_row(profile, i);

		g_ptr_array_add(profile->rows_of[row->kind], row);
	}
}

void mc_select_stacks(struct mc_profile *profile, const struct mc_options *options)
{
	if (options->focus || options->ignore)
		filter_stacks(profile, options);
	list_by_kind(profile);
}

void mc_select_kinds(struct mc_profile *profile, const struct mc_options *options)
{
	g_auto(GStrv) ops = options->op ? g_strsplit_set(options->op, ", ", 0) : NULL;
	unsigned int kinds = options->kinds ?: MC_ALL_KINDS, kept = 0;

	if (!options->kinds && !ops)
		return;
	for (unsigned int i = 0; i < profile->rows->len; i++) {
		struct mc_row *row = mc_profile_row(profile, i);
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
