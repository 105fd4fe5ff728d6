/* SPDX-License-Identifier: MIT */
/*
 * The names that a bundle keeps for one module: a gzip file of text. After a line that names the
 * format, each line is a frame, with tabs between its ELF address, flags, line, function and file.
 */
#ifndef MC_BUNDLE_H
#define MC_BUNDLE_H

#include "symbols/symbols.h"

struct mc_bundled_names;

/* Strings that are read go into `strings`. */
struct mc_bundled_names *mc_bundled_names_new(GStringChunk *strings);
void mc_bundled_names_free(struct mc_bundled_names *names);

/* Adds the names in a file. A damaged file adds none. */
bool mc_bundled_names_read(struct mc_bundled_names *names, const char *path, GError **error);

/* Replaces the file, or leaves it as it was. */
bool mc_bundled_names_write(const struct mc_bundled_names *names, const char *path, GError **error);

/* `frames` holds struct mc_source_frame. Of two answers for an address, the fuller one stays. */
void mc_bundled_names_add(struct mc_bundled_names *names, uint64_t address, const GArray *frames);
const GArray *mc_bundled_names_find(const struct mc_bundled_names *names, uint64_t address);

/* 0 for frames that say nothing, and more for a function, a line and inlined frames. */
unsigned int mc_frames_detail(const GArray *frames);

#endif
