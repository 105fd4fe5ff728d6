/* SPDX-License-Identifier: MIT */
/* Finds the address range that covers an address. Ranges may nest and overlap. */
#ifndef MC_RANGES_H
#define MC_RANGES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Empty when zeroed. */
struct mc_ranges {
	GArray *entries;
	bool sorted;
};

void mc_ranges_add(struct mc_ranges *ranges, uint64_t start, uint64_t end, void *value);
void mc_ranges_clear(struct mc_ranges *ranges);

/* The value of a covering range, or NULL. The latest start comes first, then the first added. */
void *mc_ranges_find_nth(struct mc_ranges *ranges, uint64_t address, size_t skipped);

static inline void *mc_ranges_find(struct mc_ranges *ranges, uint64_t address)
{
	return mc_ranges_find_nth(ranges, address, 0);
}

#endif
