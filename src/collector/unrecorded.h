/* SPDX-License-Identifier: MIT */
#ifndef MC_COLLECTOR_UNRECORDED_H
#define MC_COLLECTOR_UNRECORDED_H

#include <stdint.h>

/* The cause and the remedy, for a program that never reported in. The flags are MC_EXEC_*. */
char *mc_why_unrecorded(const char *program, uint32_t flags);

#endif /* MC_COLLECTOR_UNRECORDED_H */
