/* SPDX-License-Identifier: MIT */
/* The system calls that a walk makes. libc's wrappers of them are recorded, or cancel threads. */
#ifndef MC_UNWIND_SYSTEM_H
#define MC_UNWIND_SYSTEM_H

#include "unwind/tables.h"

/* libc's mmap may be patched to come back to us. This is for the program: no filter applies. */
void *mc_raw_mmap(void *address, size_t size, int protection, int flags, int fd, int64_t offset);

/* For our own use. Returns NULL on failure, or if a seccomp filter forbids it. */
void *mc_map(size_t size, int protection, int flags, int fd);

/* Each keeps errno. A mapping that failed has no data. */
struct mc_bytes mc_map_whole_file(const char *path);
void *mc_map_zeros(size_t size);
void mc_unmap(const void *start, size_t size);

/* No CPU has smaller pages, so an answer holds for the whole aligned block of this size. */
#define MC_SMALLEST_PAGE ((uintptr_t)4096)

/* False too if a seccomp filter forbids asking. */
bool mc_is_readable(uintptr_t address);

bool mc_may_test_pages(void);

/*
 * For memory that the program passes to a system call, where a bad pointer must mean EFAULT. If we
 * can't ask, any but NULL is trusted.
 */
bool mc_is_passable(const void *start, size_t size);

#endif /* MC_UNWIND_SYSTEM_H */
