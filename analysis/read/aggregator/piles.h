/* SPDX-License-Identifier: MIT */
/*
 * How much each row held at once, from the history of large blocks. Counters can't tell blocks
 * that were in use together from one block after another.
 */
#ifndef MC_READ_AGGREGATOR_PILES_H
#define MC_READ_AGGREGATOR_PILES_H

#include <memcaller/events.h>

#include "read/aggregator/live.h"

/* Of one image. Start at 0. */
struct mc_piles {
	struct mc_live_table blocks;
	GPtrArray *piles;
	GHashTable *by_row;
};

void mc_piles_record(struct mc_piles *piles, const struct memcaller_block *event);

/* The most bytes that the row held in two or more blocks, or 0. */
uint64_t mc_piles_highest(const struct mc_piles *piles, uint64_t row);

void mc_piles_clear(struct mc_piles *piles);

#endif /* MC_READ_AGGREGATOR_PILES_H */
