/* SPDX-License-Identifier: MIT */
/* Aligned columns that fit the terminal. */
#ifndef MC_REPORT_TEXT_TABLE_H
#define MC_REPORT_TEXT_TABLE_H

#include "report/text/terminal.h"

typedef struct mc_table mc_table;

/*
 * The layout has a letter for each column: r to align right, l to align left, and e to align left
 * and elide when the line is too long. A column of o is like e, but is the first to give way, and
 * is left out rather than cut to a stump. A column of d is like r, but is left out
 * rather than have an e cut. A column that is empty throughout takes no room.
 */
struct mc_table *mc_table_new(const char *layout);
void mc_table_free(struct mc_table *table);

/* Fills the next cell. A line ends with its last column, or with mc_table_end_line(). */
void mc_table_add(struct mc_table *table, enum mc_style style, const char *text);
void mc_table_addf(struct mc_table *table, enum mc_style style, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
void mc_table_end_line(struct mc_table *table);

/* Indents each line by two columns. */
void mc_table_print(const struct mc_table *table, const struct mc_terminal *terminal);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(mc_table, mc_table_free)

#endif /* MC_REPORT_TEXT_TABLE_H */
