/* SPDX-License-Identifier: MIT */
/*
 * Who allocated each address of one address space. Its history is played in step with the samples
 * that ask, so each sample meets the owner that its address had at the time.
 *
 * A lookup takes logarithmic time, and so does a change, on average, however ranges overlap.
 */
#ifndef MC_COMMON_OWNERS_H
#define MC_COMMON_OWNERS_H

#include "base/history.h"
#include "common/regions.h"

/* How far up a chain of forks a child looks for what it inherited. */
#define MC_OWNERS_MOST_ANCESTORS 16

/* In the order of precedence: a heap block lies within a mapping. */
enum mc_owner_layer {
	MC_OWNER_BLOCK,
	MC_OWNER_MEMCALLER,
	MC_OWNER_MAPPING,
	MC_OWNER_LAYERS
};

struct mc_owners {
	GTree *layers[MC_OWNER_LAYERS];
	const struct mc_owners *parent; /* its user keeps it alive, or sets this to NULL */
	uint64_t forked_ns;
};

struct mc_owner {
	const struct mc_region *region; /* NULL if there is none; it lasts until a change */
	enum mc_owner_layer layer;
	const struct mc_owners *holder; /* an ancestor's map, if the memory was inherited */
};

/* A fork copies nothing: the child sees what its ancestors had then and still have. */
void mc_owners_init(struct mc_owners *owners, const struct mc_owners *parent, uint64_t forked_ns);
void mc_owners_clear(struct mc_owners *owners);

/* Plays one record of the history. The range's value is the owner, if it gets one. */
void mc_owners_play(struct mc_owners *owners, enum mc_history_type type,
		    const struct mc_region *range);

/* Plays a release from a trace, which doesn't say of what, and for mremap gives no size. */
void mc_owners_release(struct mc_owners *owners, uint64_t start, uint64_t end);

struct mc_owner mc_owners_find(const struct mc_owners *owners, uint64_t address);

#endif /* MC_COMMON_OWNERS_H */
