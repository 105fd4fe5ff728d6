/* SPDX-License-Identifier: MIT */
/* Reads /proc/self/maps with no memory but the caller's. */
#ifndef MC_RUNTIME_MAPS_H
#define MC_RUNTIME_MAPS_H

#include "base/file.h"

struct mc_mapping_line {
	uintptr_t start, end;
	bool accessible;
	const char *path; /* in the buffer, and cut to fit it */
};

typedef bool mc_mapping_test(const struct mc_mapping_line *line, void *data);

/* Stops at the first line that passes, and returns whether there was one. */
bool mc_search_maps(char *buffer, size_t size, mc_mapping_test *test, void *data);

/* These name the file behind a loaded module. Each path has room for PATH_MAX bytes. */
void mc_program_path(char *path);

/* The name is the loader's, which may be relative to a folder that the program has since left. */
void mc_library_path(char *path, const char *name, uintptr_t start);

#endif /* MC_RUNTIME_MAPS_H */
