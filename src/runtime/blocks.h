/* SPDX-License-Identifier: MIT */
/* The live blocks: for each address, its size and the row that allocated it. */
#ifndef MC_RUNTIME_BLOCKS_H
#define MC_RUNTIME_BLOCKS_H

#include "runtime/block-table.h"

#define MC_LEAF_BITS 28
#define MC_LEAF_CHAINS 1024

struct mc_leaf {
	uintptr_t prefix;
	struct mc_leaf *next;
	struct mc_block_table regions[1 << (MC_LEAF_BITS - MC_REGION_BITS)];
};

extern struct mc_leaf *mc_leaves[MC_LEAF_CHAINS] MC_HIDDEN;

/* A forked child owns none of the blocks that it inherits. */
void mc_blocks_reset(void);

/*
 * What still held an address, because it was freed out of our sight. A block that goes into a
 * shadow doesn't look in the table.
 */
struct mc_stale_blocks {
	struct mc_live_block in_shadow, in_table;
};

/* Returns false if the block can't be kept. */
bool mc_blocks_add(struct mc_thread_ctx *ctx, uintptr_t address, bool pool,
		   struct mc_live_block block, struct mc_stale_blocks *stale);

struct mc_live_block mc_blocks_remove(struct mc_thread_ctx *ctx, struct mc_block_table *region,
				      uintptr_t address, bool pool);

MC_INLINE struct mc_block_table *mc_block_table_of(uintptr_t address)
{
	uintptr_t prefix = address >> MC_LEAF_BITS;
	struct mc_leaf *leaf = mc_load_acquire(&mc_leaves[prefix % MC_LEAF_CHAINS]);

	for (; likely(leaf); leaf = leaf->next)
		if (likely(leaf->prefix == prefix))
			return &leaf->regions[(address >> MC_REGION_BITS) %
					      MC_ARRAY_SIZE(leaf->regions)];
	return NULL;
}

/* Returns the address's region, unless it surely has no block. */
MC_INLINE struct mc_block_table *mc_blocks_near(uintptr_t address)
{
	struct mc_block_table *region = mc_block_table_of(address);

	return region && (mc_load(&region->shadow) || mc_load(&region->count)) ? region : NULL;
}

/* Returns NULL if there is no region, or it has no shadow. */
MC_INLINE uint32_t *mc_shadow_word(const struct mc_block_table *region, uintptr_t address)
{
	uint32_t *shadow = likely(region) ? mc_load_acquire(&region->shadow) : NULL;

	return likely(shadow) ? &shadow[address / MC_SHADOW_SPAN % MC_SHADOW_WORDS] : NULL;
}

#endif /* MC_RUNTIME_BLOCKS_H */
