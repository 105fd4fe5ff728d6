/* SPDX-License-Identifier: MIT */
/* Runs perf mem record beside the program. It knows each CPU's counters. */
#ifndef MC_RECORD_SAMPLERS_ACCESSES_H
#define MC_RECORD_SAMPLERS_ACCESSES_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct mc_accesses;

/* Returns once perf is recording the process and its children into a file in the folder. */
struct mc_accesses *mc_accesses_start(pid_t pid, const char *folder, GError **error);

/* Waits for perf to finish its file, and frees the rest. Fails if perf did. */
bool mc_accesses_stop(struct mc_accesses *accesses, GError **error);

#endif /* MC_RECORD_SAMPLERS_ACCESSES_H */
