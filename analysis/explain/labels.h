/* SPDX-License-Identifier: MIT */
/* What to call frames and rows. The caller frees each result, which is not yet printable. */
#ifndef MC_EXPLAIN_LABELS_H
#define MC_EXPLAIN_LABELS_H

#include "model/rows.h"

/* A function of libc as programs spell it: "malloc" for "__GI___libc_malloc". Not a copy. */
const char *mc_public_name(const struct mc_frame *frame);

/* Looks at the function, the source file and the module. */
bool mc_frame_matches(const struct mc_frame *frame, const GRegex *regex);

/* A stripped program's entry point has no name to tell it by: it is outermost, and calls libc. */
static inline bool mc_is_called_by_entry(const struct mc_profile *profile, uint32_t node)
{
	uint32_t parent = mc_node_parent(profile, node);

	return parent && !mc_node_parent(profile, parent) &&
	       !mc_node_frame(profile, parent)->function &&
	       mc_frame_is_libc(mc_node_frame(profile, node));
}

/* The function, or else MODULE+OFFSET. "full" keeps template arguments and parameters. */
char *mc_frame_name(const struct mc_frame *frame, bool full);

/* FILE:LINE, or else the module, unless the name already has it. */
char *mc_frame_place(const struct mc_frame *frame);

/* "NAME (PLACE)", for a sentence. */
char *mc_frame_label(const struct mc_frame *frame);

/* The frame of a stack's chosen node, or the nearest thing to one if that is 0. May be NULL. */
const struct mc_frame *mc_frame_at(const struct mc_profile *profile, struct mc_stack stack,
				   uint32_t chosen);

/* Its place and label. One with no name is placed "under" the nearest that has one. */
char *mc_stack_place(const struct mc_profile *profile, struct mc_stack stack, uint32_t chosen);
char *mc_stack_label(const struct mc_profile *profile, struct mc_stack stack, uint32_t chosen);

static inline const struct mc_frame *mc_row_caller(const struct mc_profile *profile,
						   const struct mc_row *row)
{
	return mc_frame_at(profile, row->stack, row->caller);
}

static inline const struct mc_frame *mc_row_owner(const struct mc_profile *profile,
						  const struct mc_row *row)
{
	return mc_frame_at(profile, row->owner, row->owner_caller);
}

/* The name of the row's caller, or why it has none. */
char *mc_caller_name(const struct mc_profile *profile, const struct mc_row *row, bool full);

/* Where that caller is. */
char *mc_caller_place(const struct mc_profile *profile, const struct mc_row *row, bool with_line);

/* What the caller went through: "xmalloc > malloc > mprotect". */
char *mc_row_route(const struct mc_profile *profile, const struct mc_row *row);

#endif /* MC_EXPLAIN_LABELS_H */
