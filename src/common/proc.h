/* SPDX-License-Identifier: MIT */
/* What the kernel says of processes, mostly through /proc. */
#ifndef MC_COMMON_PROC_H
#define MC_COMMON_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "common/containers.h"

struct mc_proc_stat {
	char state; /* a letter of proc(5); 'X' if there is no such process */
	pid_t parent;
	unsigned int threads;
	uint64_t minor_faults, major_faults;
};

struct mc_proc_stat mc_proc_stat(pid_t pid);

/* A process's file, such as "maps", for g_free(); empty if it can't be read. */
char *mc_proc_text(pid_t pid, const char *name);

/* The ints that name a folder's entries, such as processes or descriptors; none if it is closed. */
GArray *mc_proc_list(const char *folder);

/* The number after a key such as "MemFree:". With an empty key, the one that starts the file. */
uint64_t mc_proc_number(const char *path, const char *key, uint64_t fallback);

/* The inode of its pid namespace, or 0 if we may not know. A pid of 0 is this process. */
uint64_t mc_pid_namespace_of(pid_t pid);

/* What a process calls itself in its own pid namespace, or 0 if it has gone. */
pid_t mc_innermost_pid(pid_t pid);

/* The soft limit of a resource. Setting it stops at the hard limit. */
rlim_t mc_limit(int resource);
void mc_set_limit(int resource, rlim_t wanted);

uint64_t mc_monotonic_ns(void);

#endif /* MC_COMMON_PROC_H */
