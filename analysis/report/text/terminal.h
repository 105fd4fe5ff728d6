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
	/* 0 for a file or a pipe, where nothing is cut. */
	size_t width;
	bool color;
	/* Gives a changed copy of each paragraph, unless it is NULL. */
	char *(*reword)(const char *text);
};

/* A width of 0 asks the terminal. The color is "always", "never", or else follows the terminal. */
struct mc_terminal mc_terminal_for(FILE *out, size_t width, const char *color);

void mc_put(const struct mc_terminal *terminal, enum mc_style style, const char *text);

/* A paragraph that starts with the label and is wrapped at spaces, indented past a short label. */
void mc_paragraph(const struct mc_terminal *terminal, enum mc_style style, const char *label,
		  const char *format, ...) G_GNUC_PRINTF(4, 5);

#endif /* MC_REPORT_TEXT_TERMINAL_H */
