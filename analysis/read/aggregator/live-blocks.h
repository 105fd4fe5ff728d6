/* SPDX-License-Identifier: MIT */
/* The live blocks of one process, by address, in 20 to 30 bytes each. */
#ifndef MC_READ_AGGREGATOR_LIVE_BLOCKS_H
#define MC_READ_AGGREGATOR_LIVE_BLOCKS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct mc_live_block {
	uint64_t address; /* never 0 */
	uint64_t size;
	uint32_t owner;
};

/* Start at 0. */
struct mc_live_table {
	struct mc_live_shard *shards;
	GHashTable *huge; /* struct mc_live_block: those whose sizes don't fit in a slot */
};

/* The address must not be in the table. */
void mc_live_table_put(struct mc_live_table *table, const struct mc_live_block *block);

/* Removes the block, if there is one. */
bool mc_live_table_take(struct mc_live_table *table, uint64_t address, struct mc_live_block *block);

void mc_live_table_clear(struct mc_live_table *table);

#endif /* MC_READ_AGGREGATOR_LIVE_BLOCKS_H */
