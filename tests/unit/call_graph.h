/* SPDX-License-Identifier: MIT */
/* Seeded random stacks, made of every shape of frame, for the unwinder's tests. */
#ifndef CALL_GRAPH_H
#define CALL_GRAPH_H

#include <glib.h>

#include "unwind/walk.h"

#define AS_WRITTEN __attribute__((noinline, noclone))
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

#define GRAPH_DEPTH 12

struct graph {
	GRand *random;
	void (*leaf)(struct graph *graph);
	bool with_signals;

	/* The return address that each function on the stack saw, outermost first. */
	uintptr_t returns[GRAPH_DEPTH + 1];
	unsigned int depth;
	unsigned int wanted_depth;
};

/* Calls the leaf at the end of one random chain of calls. */
void graph_run(struct graph *graph);

/* Whether the graph's own return addresses are among the walk's frames, in order. */
bool graph_is_in(const struct graph *graph, const struct mc_walk *walk);

/* Asserts that. */
void graph_check(const struct graph *graph, const struct mc_walk *walk);

void assert_complete(const struct mc_walk *walk);

/* A walker that knows the modules that were loaded when it was made. Free it with g_free(). */
struct mc_walker *walker_for_self(void);

/* The same, but it reads the modules' files, as it would for another process. */
struct mc_walker *walker_for_samples(void);

#endif /* CALL_GRAPH_H */
