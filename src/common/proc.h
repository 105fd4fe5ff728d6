/* SPDX-License-Identifier: MIT */
/* Reads the kernel's small files under /proc. */
#ifndef MC_COMMON_PROC_H
#define MC_COMMON_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The number after a key such as "MemFree:". With an empty key, the one that starts the file. */
uint64_t mc_proc_number(const char *path, const char *key, uint64_t fallback);

/* How far our CLOCK_MONOTONIC is ahead of the kernel's. */
int64_t mc_own_time_offset_ns(void);

/* The inode of its pid namespace, or 0 if we may not know. A pid of 0 is this process. */
uint64_t mc_pid_namespace_of(pid_t pid);

/* What a process calls itself in its own pid namespace, or 0 if it has gone. */
pid_t mc_innermost_pid(pid_t pid);

#endif /* MC_COMMON_PROC_H */
