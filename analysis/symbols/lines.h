/* SPDX-License-Identifier: MIT */
/*
 * A unit's line table, DWARF 2 to 5.
 *
 * libdw sorts all the rows of a unit into one list. The rows of functions that the linker discarded
 * count from address 0, so there they mix with those of live code and give wrong lines. This reader
 * keeps each sequence apart.
 */
#ifndef MC_LINES_H
#define MC_LINES_H

#include <glib.h>

#include "base/cursor.h"

/* What all the tables of a file share. It must outlive them. */
struct mc_line_sections {
	struct mc_cursor line, line_str, str;
	/* Sequences that start below this address were discarded. */
	uint64_t code_start;
	GStringChunk *strings;
};

struct mc_lines;

/* Never NULL: a damaged table has no rows from the damage on. `build_folder` may be NULL. */
struct mc_lines *mc_lines_read(const struct mc_line_sections *sections, uint64_t offset,
			       const char *build_folder);
void mc_lines_free(struct mc_lines *lines);

/* The interned path of the file with that number, or NULL. */
const char *mc_lines_file(struct mc_lines *lines, uint64_t number);

/* The file at the address, with its `line`; or NULL, with line 0. */
const char *mc_lines_find(struct mc_lines *lines, uint64_t address, unsigned int *line);

#endif
