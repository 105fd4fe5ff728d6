/* SPDX-License-Identifier: MIT */
/* What to call frames and rows. The caller frees each result, which is not yet printable. */
#ifndef MC_EXPLAIN_LABELS_H
#define MC_EXPLAIN_LABELS_H

#include "model/profile.h"

/* The function, or else MODULE+OFFSET. "full" keeps template arguments and parameters. */
char *mc_frame_name(const struct mc_frame *frame, bool full);

/* FILE:LINE, or else the module, unless the name already has it. */
char *mc_frame_place(const struct mc_frame *frame);

/* "NAME (PLACE)", for a sentence. */
char *mc_frame_label(const struct mc_frame *frame);

/* The same for a stack's frame. One with no name is placed "under" the nearest that has one. */
char *mc_stack_place(const struct mc_stack *stack, int32_t position);
char *mc_stack_label(const struct mc_stack *stack, int32_t position);

/* The frame at a position, or the nearest thing to one if that is -1. NULL for an empty stack. */
const struct mc_frame *mc_frame_at(const struct mc_stack *stack, int32_t position);

static inline const struct mc_frame *mc_row_caller(const struct mc_row *row)
{
	return mc_frame_at(row->stack, row->caller);
}

static inline const struct mc_frame *mc_row_owner(const struct mc_row *row)
{
	return row->owner ? mc_frame_at(row->owner, row->owner_caller) : NULL;
}

/* The name of the row's caller, or why it has none. */
char *mc_caller_name(const struct mc_row *row, bool full);

/* What the caller went through: "xmalloc > malloc > mprotect". */
char *mc_row_route(const struct mc_row *row);

#endif /* MC_EXPLAIN_LABELS_H */
