/* SPDX-License-Identifier: MIT */
/*
 * On some garbage babeltrace2 aborts, crashes or spins, and only decoding finds that out. So a
 * command does its work in a child process. If the child dies in a graph, the work starts again in
 * a new one, which stops that graph just short of the fatal step.
 */
#ifndef MC_READ_WATCH_H
#define MC_READ_WATCH_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Returns the work's status, from 0 to 255, or minus the signal that ended it. The work must write
 * nothing until it has read its traces.
 */
int mc_watch(int (*work)(void *data), void *data);

/* The rest is for the work, and harmless if that isn't watched. */
void mc_watch_begin_graph(uint64_t packets);
void mc_watch_end_graph(void);

/* Call it before each step of babeltrace2's. Returns how it killed an earlier child, or NULL. */
const char *mc_watch_step(void);

/* Our own code runs for the rest of this step, so a crash or a wait isn't the trace's doing. */
void mc_watch_decoded(void);

/* PATH_MAX bytes for the path of a temporary folder, which is removed if the child dies. */
char *mc_watch_scratch(void);

#endif /* MC_READ_WATCH_H */
