/* SPDX-License-Identifier: MIT */
/* The system calls that a walk makes. libc's wrappers of them are recorded, or cancel threads. */
#ifndef MC_UNWIND_SYSTEM_H
#define MC_UNWIND_SYSTEM_H

#include "unwind/tables.h"

/* libc's mmap may be patched to come back to us. */
void *mc_raw_mmap(void *address, size_t size, int protection, int flags, int fd, int64_t offset);

/* Set once a seccomp filter may punish opening a file. Walks then make do with loaded tables. */
extern bool mc_files_forbidden;

/* Each keeps errno. A mapping that failed has no data. */
struct mc_bytes mc_map_whole_file(const char *path);
void *mc_map_zeros(size_t size);
void mc_unmap(const void *start, size_t size);

/* No CPU has smaller pages, so an answer holds for the whole aligned block of this size. */
#define MC_PROBE_SIZE ((uintptr_t)4096)

bool mc_is_readable(uintptr_t address);

#endif /* MC_UNWIND_SYSTEM_H */
