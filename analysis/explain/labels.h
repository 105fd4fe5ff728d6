/* SPDX-License-Identifier: MIT */
/* What to call frames and rows. A label isn't freed, and is not yet printable. */
#ifndef MC_EXPLAIN_LABELS_H
#define MC_EXPLAIN_LABELS_H

#include "model/rows.h"

/* Interns a text for good, and frees it. That suits names, which are few, and not amounts. */
const char *mc_label_take(char *text);
#define mc_label(...) mc_label_take(g_strdup_printf(__VA_ARGS__))

/* A function of libc as programs spell it: "malloc" for "__GI___libc_malloc". May be NULL. */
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
const char *mc_frame_name(const struct mc_frame *frame, bool full);

/* FILE:LINE or FILE, or else the module, unless the name already has it. */
const char *mc_frame_place(const struct mc_frame *frame, bool with_line);

/* "NAME (PLACE)", for a sentence. Equal labels are one pointer. */
const char *mc_frame_label(const struct mc_frame *frame);

/* The frame of the row's caller or owner, or the nearest thing to one. NULL for an empty stack. */
const struct mc_frame *mc_row_caller(const struct mc_row *row);
const struct mc_frame *mc_row_owner(const struct mc_row *row);

/* The name of the row's caller, or why it has none. */
const char *mc_caller_name(const struct mc_row *row, bool full);

/* Where that caller is. One with no name is placed "under" the nearest that has one. */
const char *mc_caller_place(const struct mc_row *row, bool with_line);

/* "NAME (PLACE)" of the caller or of the owner, placed likewise. */
const char *mc_row_label(const struct mc_row *row, bool owner);

/* What the caller went through: "xmalloc > malloc > mprotect". */
const char *mc_row_route(const struct mc_row *row);

#endif /* MC_EXPLAIN_LABELS_H */
