/* SPDX-License-Identifier: MIT */
/*
 * The names that a bundle keeps for one module: a gzip file of text. After a line that names the
 * format, each line is a frame, with tabs between its ELF address, flags, line, function and file.
 */
#ifndef MC_BUNDLE_H
#define MC_BUNDLE_H

#include "symbols/symbols.h"

/* A GArray of frames for each address, which is a uint64_t. */
GTree *mc_bundled_names_new(void);

/* Adds the names in a file, with their texts in `strings`. A damaged file adds none. */
bool mc_bundled_names_read(GTree *names, GStringChunk *strings, const char *path, GError **error);

/* Replaces the file, or leaves it as it was. */
bool mc_bundled_names_write(GTree *names, const char *path, GError **error);

/* `frames` holds struct mc_source_frame. Of two answers for an address, the fuller one stays. */
void mc_bundled_names_add(GTree *names, uint64_t address, const GArray *frames);

/* 0 for frames that say nothing, and more for a function, a line and inlined frames. */
unsigned int mc_frames_detail(const GArray *frames);

#endif
