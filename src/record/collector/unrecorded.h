/* SPDX-License-Identifier: MIT */
#ifndef MC_RECORD_COLLECTOR_UNRECORDED_H
#define MC_RECORD_COLLECTOR_UNRECORDED_H

#include <stdbool.h>
#include <stdint.h>

/*
 * The cause and the remedy, for a program that never reported in. The flags are MC_EXEC_*. The
 * status is -N after signal N, and 0 if it isn't known.
 */
char *mc_why_unrecorded(const char *program, uint32_t flags, int status);

/* Whether the program's loader would refuse to start it with our library. */
bool mc_preload_is_fatal(const char *program);

#endif /* MC_RECORD_COLLECTOR_UNRECORDED_H */
