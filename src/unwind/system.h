/* SPDX-License-Identifier: MIT */
/* The system calls that a walk makes. libc's wrappers of them are recorded, or cancel threads. */
#ifndef MC_UNWIND_SYSTEM_H
#define MC_UNWIND_SYSTEM_H

#include "unwind/tables.h"

/* Each keeps errno. A mapping that failed has no data. */
struct mc_bytes mc_map_whole_file(const char *path);
void *mc_map_zeros(size_t size);
void mc_unmap(const void *start, size_t size);

/* No CPU has smaller pages, so an answer holds for the whole aligned block of this size. */
#define MC_PROBE_SIZE ((uintptr_t)4096)

bool mc_is_readable(uintptr_t address);

#endif /* MC_UNWIND_SYSTEM_H */
