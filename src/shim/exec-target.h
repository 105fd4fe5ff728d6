/* SPDX-License-Identifier: MIT */
#ifndef MC_SHIM_EXEC_TARGET_H
#define MC_SHIM_EXEC_TARGET_H

#include <stdbool.h>

/*
 * Whether the program runs on musl, whose loader ends it if it can't preload us. With "search", a
 * bare name is looked for in PATH. Safe in a child of vfork.
 */
bool mc_runs_on_musl(const char *program, bool search);

#endif /* MC_SHIM_EXEC_TARGET_H */
