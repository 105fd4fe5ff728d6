// SPDX-License-Identifier: MIT
/* The kernel's call chains, from the caller inwards, with a phrase for each step. */
#include "report/text/view.h"

#define SMALLEST_SHARE 0.02

static void write_chain(const struct mc_view *view, const struct mc_row *row)
{
	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	const char *previous = NULL;

	mc_stack_frames(view->profile, row->stack.node, frames);
	mc_paragraph(&view->terminal, MC_NOTE, "  path: ", "the commonest %s sample, from %s",
		     row->tags->op ?: "kernel", mc_frame_label(mc_row_caller(row)));
	for (unsigned int i = frames->len; i--;) {
		const struct mc_frame *frame = frames->pdata[i];
		const char *phrase = frame->function ? mc_kernel_phrase(frame->function) : NULL;

		/* The innermost function is the one that a profile shows as hot. */
		if (!mc_frame_is_kernel(frame) || (i && (!phrase || phrase == previous)))
			continue;
		previous = phrase;
		mc_paragraph(&view->terminal, MC_DIM, "      > ", "%s%s%s",
			     mc_frame_name(frame, false), phrase ? ": " : "", phrase ?: "");
	}
}

void mc_write_kernel_chains(const struct mc_view *view, const struct mc_section *section,
			    unsigned int count)
{
	static const char *const ops[] = { "copy", "memcpy", "clear", "other" };
	const GPtrArray *classes = mc_group_parts(section->all, MC_KEY_OP, MC_METRIC_CALLS);

	/* Copies are what users come to ask about; "other" is many unrelated chains. */
	for (size_t turn = 0; turn < G_N_ELEMENTS(ops); turn++) {
		for (unsigned int i = 0; count && i < classes->len; i++) {
			const struct mc_group *class = classes->pdata[i];
			const struct mc_frame *innermost =
				mc_row_frame(class->heaviest, class->heaviest->stack.node);

			if (mc_row_is(class->heaviest, ops[turn]) && innermost &&
			    mc_frame_is_kernel(innermost) &&
			    class->value >=
				    SMALLEST_SHARE * section->all->metrics[MC_METRIC_CALLS]) {
				write_chain(view, class->heaviest);
				count--;
			}
		}
	}
}
