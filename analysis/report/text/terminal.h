/* SPDX-License-Identifier: MIT */
/* Writing for a terminal. All text is made printable here, so names can be passed as they are. */
#ifndef MC_REPORT_TEXT_TERMINAL_H
#define MC_REPORT_TEXT_TERMINAL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum mc_style {
	MC_PLAIN,
	MC_BOLD,
	MC_DIM,
	MC_NAME,
	MC_GOOD,
	MC_BAD,
	MC_NOTE,
};

struct mc_terminal {
	FILE *out;
	size_t width; /* 0 for a file or a pipe, where nothing is cut */
	bool color;
	char *(*reword)(const char *text); /* gives a changed copy of each paragraph; or NULL */
};

/* A width of 0 asks the terminal. The color is "always", "never", or else follows the terminal. */
struct mc_terminal mc_terminal_for(FILE *out, size_t width, const char *color);

void mc_put(const struct mc_terminal *terminal, enum mc_style style, const char *text);

/* A paragraph that starts with the label and is wrapped at spaces, indented past a short label. */
void mc_paragraph(const struct mc_terminal *terminal, enum mc_style style, const char *label,
		  const char *format, ...) G_GNUC_PRINTF(4, 5);

/* table.c: aligned columns that fit the terminal. */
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

#endif /* MC_REPORT_TEXT_TERMINAL_H */
