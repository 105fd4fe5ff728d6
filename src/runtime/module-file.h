/* SPDX-License-Identifier: MIT */
/* Names the file behind a loaded module. Each path has room for PATH_MAX bytes. */
#ifndef MC_RUNTIME_MODULE_FILE_H
#define MC_RUNTIME_MODULE_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

void mc_program_path(char *path);

/* The name is the loader's, which may be relative to a folder that the program has since left. */
void mc_library_path(char *path, const char *name, uintptr_t start);

bool mc_stat(const char *path, struct statx *status);

#endif /* MC_RUNTIME_MODULE_FILE_H */
