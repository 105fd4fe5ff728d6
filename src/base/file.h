/* SPDX-License-Identifier: MIT */
/* Files by raw system calls, which is safe in a hook or in a child of vfork. All may set errno. */
#ifndef MC_BASE_FILE_H
#define MC_BASE_FILE_H

#include <link.h>
#include <sys/stat.h>

#include "base/seccomp.h"

/* As the kernel has it, for scripts that name scripts. */
#define MC_MAX_INTERPRETERS 4

/* Returns -1 too if a seccomp filter wouldn't let us close it. */
int mc_open_to_read(const char *path);

bool mc_stat(const char *path, struct statx *status);

/* Returns false if the current folder is unknown, or the path had to be cut to fit. */
bool mc_absolute_path(char *to, const char *path, size_t room);

/* How far a time namespace sets our CLOCK_MONOTONIC ahead of the kernel's, if /proc tells. */
int64_t mc_time_offset_ns(int64_t fallback);

/* How a program's file says that it is to be run. */
struct mc_program_file {
	union {
		ElfW(Ehdr) elf;
		char text[256];
	};
	bool is_elf;
	char loader[256];  /* an ELF file's; empty if it is static */
	char *interpreter; /* a script's, or NULL */
};

void mc_program_file_read(struct mc_program_file *file, const char *path);

#endif /* MC_BASE_FILE_H */
