/* SPDX-License-Identifier: MIT */
/*
 * The live blocks: for each address, its size and the row that allocated it.
 *
 * The address space is cut into regions of 16 KiB, and each has a small hash table of 8-byte
 * entries, at most 5/8 full, and a lock. So a block costs 13 to 26 bytes, neighbours share cache
 * lines, and threads meet only where their blocks do. A table grows and is never given back.
 *
 * An entry is a 16-bit key, 20 bits of size and a row's ref. A block too large for that has a
 * second entry with its whole size.
 */
#ifndef MC_RUNTIME_BLOCKS_H
#define MC_RUNTIME_BLOCKS_H

#include <sys/single_threaded.h>

#include "runtime/lane.h"

#define MC_REGION_BITS 14
#define MC_LEAF_BITS 28
#define MC_LEAF_CHAINS 1024

#define MC_KEY_MASK 0xffff
#define MC_KEY_POOL (1 << MC_REGION_BITS)
#define MC_KEY_LARGE_SIZE (2 << MC_REGION_BITS)
#define MC_ENTRY_SIZE_SHIFT 16
#define MC_ENTRY_ROW_SHIFT (64 - MC_REF_BITS)
#define MC_ENTRY_LARGE ((1 << (MC_ENTRY_ROW_SHIFT - MC_ENTRY_SIZE_SHIFT)) - 1)

struct mc_block {
	uint64_t size;
	uint32_t row; /* 0 for no block */
};

struct mc_region {
	uint64_t *entries;
	uint32_t lock; /* the holder's lane->thread */
	uint16_t count;
	uint8_t bits;  /* of the table's capacity; 0 for no table */
	uint8_t stuck; /* a wait for the lock ran out, and it hasn't been taken since */
};

struct mc_leaf {
	uintptr_t prefix;
	struct mc_leaf *next;
	struct mc_region regions[1 << (MC_LEAF_BITS - MC_REGION_BITS)];
};

extern struct mc_leaf *mc_leaves[MC_LEAF_CHAINS] MC_HIDDEN;

/* A forked child owns none of the blocks that it inherits. */
void mc_blocks_reset(void);

struct mc_region *mc_region_create(uintptr_t address);
bool mc_region_wait(struct mc_lane *lane, struct mc_region *region);
bool mc_region_grow(struct mc_lane *lane, struct mc_region *region, uintptr_t address);
void mc_region_put_large_size(struct mc_region *region, uint32_t key, uint64_t size);
uint64_t mc_region_take_large_size(struct mc_region *region, uint32_t key);

MC_INLINE struct mc_region *mc_region_of(uintptr_t address)
{
	uintptr_t prefix = address >> MC_LEAF_BITS;
	struct mc_leaf *leaf = mc_load_acquire(&mc_leaves[prefix % MC_LEAF_CHAINS]);

	for (; likely(leaf); leaf = leaf->next)
		if (likely(leaf->prefix == prefix))
			return &leaf->regions[(address >> MC_REGION_BITS) %
					      MC_ARRAY_SIZE(leaf->regions)];
	return NULL;
}

MC_INLINE bool mc_region_lock(struct mc_lane *lane, struct mc_region *region)
{
	lane->held_lock = &region->lock;
	if (__libc_single_threaded && likely(!mc_load(&region->lock))) {
		mc_store(&region->lock, lane->thread);
		mc_signal_barrier();
		return true;
	}
	return likely(mc_replace(&region->lock, 0, lane->thread)) || mc_region_wait(lane, region);
}

MC_INLINE void mc_region_unlock(struct mc_lane *lane, struct mc_region *region)
{
	mc_store_release(&region->lock, 0);
	lane->held_lock = NULL;
}

MC_INLINE uint32_t mc_key_of(uintptr_t address, bool pool)
{
	return address % (1 << MC_REGION_BITS) | (pool ? MC_KEY_POOL : 0);
}

/*
 * Fibonacci hashing spreads the region's 256-byte lines evenly. Within one, blocks keep their
 * order, so a program that works through its heap also works through the table.
 */
MC_INLINE uint32_t mc_key_home(uint32_t key, unsigned int bits)
{
	uint32_t line = (key >> 8 | (key & 15) << 8) * (uint32_t)(MC_GOLDEN_RATIO >> 32);

	return ((line >> (32 - bits)) + (key >> 5 & 7)) & ((1U << bits) - 1);
}

/* Returns the index of the key's entry, or of the empty one where it would go. */
MC_INLINE uint32_t mc_region_probe(const struct mc_region *region, uint32_t key)
{
	uint32_t mask = (1U << region->bits) - 1, index = mc_key_home(key, region->bits);

	while (region->entries[index] && (region->entries[index] & MC_KEY_MASK) != key)
		index = (index + 1) & mask;
	return index;
}

/* Returns the entry that it replaced, or 0. */
MC_INLINE uint64_t mc_region_put(struct mc_region *region, uint64_t entry)
{
	uint64_t *slot = &region->entries[mc_region_probe(region, entry & MC_KEY_MASK)];
	uint64_t old = *slot;

	mc_store(&region->count, region->count + !old);
	*slot = entry;
	return old;
}

/* Returns the key's entry, or 0, and moves up those that had probed past it. */
MC_INLINE uint64_t mc_region_take(struct mc_region *region, uint32_t key)
{
	uint32_t mask = (1U << region->bits) - 1, hole = mc_region_probe(region, key);
	uint64_t *entries = region->entries, taken = entries[hole];

	if (!taken)
		return 0;
	for (uint32_t next = (hole + 1) & mask; entries[next]; next = (next + 1) & mask) {
		uint32_t home = mc_key_home(entries[next] & MC_KEY_MASK, region->bits);

		if (((next - home) & mask) >= ((next - hole) & mask)) {
			entries[hole] = entries[next];
			hole = next;
		}
	}
	entries[hole] = 0;
	mc_store(&region->count, region->count - 1);
	return taken;
}

MC_INLINE struct mc_block mc_block_of(struct mc_region *region, uint64_t entry)
{
	struct mc_block block = { entry >> MC_ENTRY_SIZE_SHIFT & MC_ENTRY_LARGE,
				  entry >> MC_ENTRY_ROW_SHIFT };

	if (unlikely(block.size == MC_ENTRY_LARGE))
		block.size = mc_region_take_large_size(region, entry & MC_KEY_MASK);
	return block;
}

/* Whether a block and its second entry fit. */
MC_INLINE bool mc_region_has_room(const struct mc_region *region)
{
	return region->count + 1U < (5U << region->bits) / 8;
}

/*
 * Returns false if the block can't be kept. If the address was still taken, because its last block
 * was freed out of our sight, that block is returned in stale.
 */
MC_INLINE bool mc_blocks_add(struct mc_lane *lane, uintptr_t address, bool pool,
			     struct mc_block block, struct mc_block *stale)
{
	uint64_t size = block.size < MC_ENTRY_LARGE ? block.size : MC_ENTRY_LARGE;
	struct mc_region *region = mc_region_of(address);
	uint32_t key = mc_key_of(address, pool);
	bool room;

	if (unlikely(!region) && !(region = mc_region_create(address)))
		return false;
	if (!mc_region_lock(lane, region))
		return false;
	room = likely(mc_region_has_room(region)) || mc_region_grow(lane, region, address);
	if (likely(room)) {
		uint64_t entry = (uint64_t)block.row << MC_ENTRY_ROW_SHIFT |
				 size << MC_ENTRY_SIZE_SHIFT | key;

		*stale = mc_block_of(region, mc_region_put(region, entry));
		if (unlikely(size == MC_ENTRY_LARGE))
			mc_region_put_large_size(region, key, block.size);
	}
	mc_region_unlock(lane, region);
	return room;
}

/* It reads without the lock, which at worst fetches the wrong line. */
MC_INLINE void mc_blocks_prefetch(uintptr_t address)
{
	const struct mc_region *region = mc_region_of(address);
	unsigned int bits = region ? mc_load(&region->bits) : 0;

	if (likely(bits))
		__builtin_prefetch(mc_load(&region->entries) +
					   mc_key_home(mc_key_of(address, false), bits),
				   1);
}

/* Returns the address's region, unless it surely has no block. */
MC_INLINE struct mc_region *mc_blocks_near(uintptr_t address)
{
	struct mc_region *region = mc_region_of(address);

	return region && mc_load(&region->count) ? region : NULL;
}

MC_INLINE struct mc_block mc_blocks_remove(struct mc_lane *lane, struct mc_region *region,
					   uintptr_t address, bool pool)
{
	struct mc_block block = { 0 };

	if (mc_region_lock(lane, region)) {
		block = mc_block_of(region, mc_region_take(region, mc_key_of(address, pool)));
		mc_region_unlock(lane, region);
	}
	return block;
}

#endif /* MC_RUNTIME_BLOCKS_H */
