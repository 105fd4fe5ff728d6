// SPDX-License-Identifier: MIT
/* The kernel's call chains, from the caller inwards, with a phrase for each step. */
#include "blame/labels.h"
#include "output/kernel_phrases.h"
#include "output/text/view.h"

static uint32_t kernel_depth(const struct mc_stack *stack)
{
	uint32_t depth = 0;

	while (depth < stack->depth && mc_frame_is_kernel(stack->frames[depth]))
		depth++;
	return depth;
}

static void write_chain(const struct mc_view *view, const struct mc_row *row)
{
	g_autoptr(mc_table) table = mc_table_new("lee");
	g_autofree char *caller = mc_frame_label(mc_row_caller(row));
	const char *previous = NULL;

	for (uint32_t i = kernel_depth(row->stack); i--;) {
		const struct mc_frame *frame = row->stack->frames[i];
		const char *phrase = frame->function ? mc_kernel_phrase(frame->function) : NULL;
		g_autofree char *name = mc_frame_name(frame, false);

		/* The innermost function is the one that a profile shows as hot. */
		if (i && (!phrase || phrase == previous))
			continue;
		previous = phrase;
		mc_table_add(table, MC_DIM, "  >");
		mc_table_add(table, MC_PLAIN, name);
		mc_table_add(table, MC_PLAIN, phrase);
	}
	mc_paragraph(&view->terminal, MC_NOTE, "  path: ", "the commonest %s sample, from %s",
		     row->op ?: "kernel", caller);
	mc_table_print(table, &view->terminal);
}

void mc_write_kernel_chains(const struct mc_view *view, const struct mc_section *section,
			    unsigned int count)
{
	g_autoptr(GPtrArray) classes =
		mc_group_rows(section->all->rows, MC_ORDER(MC_METRIC_CALLS, MC_KEY_OP));

	/* "other" is many unrelated chains, so it comes last. */
	for (int pass = 0; pass < 2; pass++) {
		for (unsigned int i = 0; count && i < classes->len; i++) {
			const struct mc_row *row = ((struct mc_group *)classes->pdata[i])->heaviest;

			if ((g_strcmp0(row->op, "other") == 0) == pass &&
			    kernel_depth(row->stack)) {
				write_chain(view, row);
				count--;
			}
		}
	}
}
