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

/* The value of the covering range that starts last, the first added among equals; or NULL. */
void *mc_ranges_find(struct mc_ranges *ranges, uint64_t address);

#endif
