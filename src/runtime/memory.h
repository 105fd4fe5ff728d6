/* SPDX-License-Identifier: MIT */
/* The runtime's private mappings, which mc_map_private() makes, and the process's map. */
#ifndef MC_RUNTIME_MEMORY_H
#define MC_RUNTIME_MEMORY_H

#include "base/file.h"
#include "base/pool.h"
#include "runtime/state.h"

/* A page that lasts for good, and that a forked child finds zeroed where the kernel can do so. */
void *mc_map_wiped_on_fork(void);

/* Zeroed pages that last for good, through forks too. */
void *mc_map_lasting(size_t size);

/* A few such bytes. Any thread may ask. */
void *mc_take_lasting(size_t size);

/* Sets memory aside, for when mapping more will be forbidden. */
void mc_memory_reserve(size_t size);

/* The lowest of our large mappings that ends above the address. Its size is 0 if there is none. */
struct mc_range mc_own_memory_from(uintptr_t address);

/* In a forked child, which starts afresh. */
void mc_memory_after_fork(void);

/* Reads /proc/self/maps with no memory but the caller's. */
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

#endif /* MC_RUNTIME_MEMORY_H */
