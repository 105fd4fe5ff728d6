// SPDX-License-Identifier: MIT
/* The kernel's call chains, from the caller inwards, with a phrase for each step. */
#include "explain/labels.h"
#include "report/kernel-phrases.h"
#include "report/text/view.h"

#define SMALLEST_SHARE 0.02

static uint32_t kernel_depth(const struct mc_stack *stack)
{
	uint32_t depth = 0;

	while (depth < stack->depth && mc_frame_is_kernel(stack->frames[depth]))
		depth++;
	return depth;
}

static void write_chain(const struct mc_view *view, const struct mc_row *row)
{
	g_autofree char *caller = mc_frame_label(mc_row_caller(row));
	const char *previous = NULL;

	mc_paragraph(&view->terminal, MC_NOTE, "  path: ", "the commonest %s sample, from %s",
		     row->op ?: "kernel", caller);
	for (uint32_t i = kernel_depth(row->stack); i--;) {
		const struct mc_frame *frame = row->stack->frames[i];
		const char *phrase = frame->function ? mc_kernel_phrase(frame->function) : NULL;
		g_autofree char *name = mc_frame_name(frame, false);

		/* The innermost function is the one that a profile shows as hot. */
		if (i && (!phrase || phrase == previous))
			continue;
		previous = phrase;
		mc_paragraph(&view->terminal, MC_DIM, "      > ", "%s%s%s", name,
			     phrase ? ": " : "", phrase ?: "");
	}
}

void mc_write_kernel_chains(const struct mc_view *view, const struct mc_section *section,
			    unsigned int count)
{
	static const char *const ops[] = { "copy", "memcpy", "clear", "other" };
	g_autoptr(GPtrArray) classes =
		mc_group_rows(section->all->rows, MC_ORDER(MC_METRIC_CALLS, MC_KEY_OP));

	/* Copies are what users come to ask about; "other" is many unrelated chains. */
	for (size_t turn = 0; turn < G_N_ELEMENTS(ops); turn++) {
		for (unsigned int i = 0; count && i < classes->len; i++) {
			const struct mc_group *class = classes->pdata[i];

			if (!g_strcmp0(class->heaviest->op, ops[turn]) &&
			    kernel_depth(class->heaviest->stack) &&
			    class->value >=
				    SMALLEST_SHARE * section->all->metrics[MC_METRIC_CALLS]) {
				write_chain(view, class->heaviest);
				count--;
			}
		}
	}
}
