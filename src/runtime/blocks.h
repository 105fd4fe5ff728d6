/* SPDX-License-Identifier: MIT */
/*
 * The live blocks: for each address, its size and the row that allocated it. A leaf covers 256 MiB
 * of address space with a table for each 16 KiB region, and a busy region also has a shadow.
 *
 * Invariants:
 *
 * 1. Leaves and shadows are published once, with release, and never freed, so lookups take no lock.
 * 2. A table's entries change only under its lock, and it always has a free entry, which ends each
 *    search. A wait for the lock is bounded: the holder may be the hook that was interrupted.
 * 3. A shadow's word belongs to the block that covers the middle of its 32 bytes. Live blocks don't
 *    overlap, and the allocator hands each to one thread at a time, so a word has a single writer.
 * 4. A block is added after the allocator returns it, and removed before it goes back. The
 *    allocator's own synchronisation therefore orders two uses of an address.
 */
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
	struct mc_heap_block in_shadow, in_table;
};

/* Returns false if the block can't be kept. */
bool mc_blocks_add(struct mc_thread_ctx *ctx, uintptr_t address, bool pool,
		   struct mc_heap_block block, struct mc_stale_blocks *stale);

struct mc_heap_block mc_blocks_remove(struct mc_thread_ctx *ctx, struct mc_block_table *region,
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
