/* SPDX-License-Identifier: MIT */
/* Copies stacks from a tree into a profile's. Each frame is named once, and each node mapped once.
 */
#ifndef MC_READ_AGGREGATOR_STACK_MAP_H
#define MC_READ_AGGREGATOR_STACK_MAP_H

#include "symbols/symbols.h"

/* Set the first five, and zero the rest. */
struct mc_stack_map {
	const struct mc_stack_tree *from; /* NULL if the stacks are the profile's already */
	/* A frame of that tree, as a module and an offset, or by name if it is the kernel's. */
	struct mc_frame (*describe)(const void *source, uint32_t frame, bool in_no_module);
	const void *source;
	struct mc_profile *into;
	struct mc_symbolizer *symbolizer; /* NULL to leave frames as they are described */

	/* Each pair is for other stacks, and for those whose outermost frame is in no module. */
	uint32_t *nodes[2]; /* the new node plus 1, or 0 */
	GArray *frames[2];  /* where a frame's list starts in "lists", or 0 */
	GArray *lists;	    /* each a count, then the ids of new frames, outermost first */
};

struct mc_stack mc_stack_map_get(struct mc_stack_map *map, struct mc_stack stack);
void mc_stack_map_clear(struct mc_stack_map *map);

#endif /* MC_READ_AGGREGATOR_STACK_MAP_H */
