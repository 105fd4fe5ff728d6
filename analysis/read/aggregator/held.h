/* SPDX-License-Identifier: MIT */
/*
 * How much each row held at once, from the history of large blocks. Counters can't tell blocks
 * that were in use together from one block after another.
 */
#ifndef MC_READ_AGGREGATOR_HELD_H
#define MC_READ_AGGREGATOR_HELD_H

#include <memcaller/events.h>

#include "read/aggregator/live-blocks.h"

/* Of one image. Start at 0. */
struct mc_held {
	struct mc_live_table blocks;
	GPtrArray *holders;
	GHashTable *by_row;
};

void mc_held_record(struct mc_held *held, const struct memcaller_block *event);

/* The most bytes that the row held in two or more blocks, or 0. */
uint64_t mc_held_most(const struct mc_held *held, uint64_t row);

void mc_held_clear(struct mc_held *held);

#endif /* MC_READ_AGGREGATOR_HELD_H */
