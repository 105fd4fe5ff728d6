/* SPDX-License-Identifier: MIT */
/*
 * Functions, inlined calls and lines from DWARF. Each unit, function and inlined call is indexed
 * once, when an address first falls in it.
 */
#ifndef MC_DEBUG_INFO_H
#define MC_DEBUG_INFO_H

#include "symbols/elf-file.h"

struct mc_debug_info;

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

#endif
