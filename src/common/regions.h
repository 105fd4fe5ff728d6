/* SPDX-License-Identifier: MIT */
/* Regions of memory that don't overlap, each with a value. */
#ifndef MC_COMMON_REGIONS_H
#define MC_COMMON_REGIONS_H

#include <glib.h>
#include <stdint.h>

struct mc_region {
	uint64_t start;
	uint64_t end;
	uint64_t since_ns;
	const void *value;
};

/* Free it with g_tree_unref(). */
GTree *mc_regions_new(void);

/* Replaces whatever part of other regions it overlaps. */
void mc_regions_set(GTree *regions, const struct mc_region *region);
void mc_regions_clear(GTree *regions, uint64_t start, uint64_t end);

/* The result lasts until the next change. */
const struct mc_region *mc_regions_find(GTree *regions, uint64_t address);

/* The nearest region that starts at or below the address, or NULL. */
const struct mc_region *mc_regions_below(GTree *regions, uint64_t address);

GTree *mc_regions_copy(GTree *regions);

#endif /* MC_COMMON_REGIONS_H */
