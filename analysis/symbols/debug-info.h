/* SPDX-License-Identifier: MIT */
/* The readers of DWARF. */
#ifndef MC_SYMBOLS_DEBUG_INFO_H
#define MC_SYMBOLS_DEBUG_INFO_H

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "symbols/private.h"

/*
 * lines.c: a unit's line table, DWARF 2 to 5. libdw sorts all the rows of a unit into one list. The
 * rows of functions that the linker discarded count from address 0, so there they mix with those of
 * live code and give wrong lines. This reader keeps each sequence apart.
 */

/* What all the tables of a file share. It must outlive them. */
struct mc_line_sections {
	struct mc_cursor line, line_str, str;
	uint64_t code_start; /* sequences that start below this address were discarded */
	GStringChunk *strings;
};

/* Never NULL: a damaged table has no rows from the damage on. `build_folder` may be NULL. */
struct mc_lines *mc_lines_read(const struct mc_line_sections *sections, uint64_t offset,
			       const char *build_folder);
void mc_lines_free(struct mc_lines *lines);

/* The interned path of the file with that number, or NULL. */
const char *mc_lines_file(struct mc_lines *lines, uint64_t number);

/* The file at the address, with its `line`; or NULL, with line 0. */
const char *mc_lines_find(struct mc_lines *lines, uint64_t address, unsigned int *line);

/* function-names.c: what the debug data says of a function, however often it was inlined. */
struct mc_function_name {
	const char *text; /* interned, or NULL */
	bool qualified;	  /* it has its namespaces and classes */
	bool artificial;
};

struct mc_function_names {
	GStringChunk *strings;
	/* Both are keyed by the address of an entry. */
	GHashTable *functions;
	GHashTable *children;
};

void mc_function_names_init(struct mc_function_names *names, GStringChunk *strings);
void mc_function_names_clear(struct mc_function_names *names);

/* `die` is a function or an inlined call. Instances of one function give the same pointer. */
const struct mc_function_name *mc_function_names_get(struct mc_function_names *names,
						     Dwarf_Die *die);

/* dwarf_attr_integrate(), which also reaches into a DWARF 5 supplementary file. */
Dwarf_Attribute *mc_function_attribute(Dwarf_Die die, unsigned int name, Dwarf_Attribute *result);

/* An attribute of the entry itself. */
uint64_t mc_die_number(Dwarf_Die *die, unsigned int name, uint64_t otherwise);

/* package.c: a .dwp file, which packs a program's .dwo files. libdw reads these only from 0.191. */

/*
 * The split unit of a skeleton in `binary`, as a file of its own with its DWARF open; or NULL. It
 * points into both files. Its ranges lack the skeleton's base address.
 */
struct mc_elf_file *mc_package_unit(struct mc_elf_file *package, const struct mc_elf_file *binary,
				    Dwarf_Die *skeleton);

/*
 * debug-info.c: functions, inlined calls and lines from DWARF. Each unit, function and inlined call
 * is indexed once, when an address first falls in it.
 */
/*
 * `file` must have its DWARF open, and outlive the result, as must the .dwp files in `packages`.
 * With `lines_only`, functions are left alone: their names are in a file that is missing.
 */
struct mc_debug_info *mc_debug_info_new(struct mc_elf_file *file, const GPtrArray *packages,
					bool lines_only, GStringChunk *strings);
void mc_debug_info_free(struct mc_debug_info *info);

/*
 * Fills the empty `frames` with at least one struct mc_source_frame, innermost first. Returns
 * whether the name of the last is qualified.
 */
bool mc_debug_info_lookup(struct mc_debug_info *info, uint64_t address, GArray *frames);

/* Adds the distinct names of the functions that cover an address which has been looked up. */
void mc_debug_info_sharers(struct mc_debug_info *info, uint64_t address, GPtrArray *names);

/* The first .dwo file that a lookup needed and didn't find, or NULL. */
const char *mc_debug_info_missing_file(const struct mc_debug_info *info);

#endif /* MC_SYMBOLS_DEBUG_INFO_H */
