/* SPDX-License-Identifier: MIT */
/*
 * The live blocks in 16 KiB of address space: a small hash table of 8-byte entries, at most 5/8
 * full, and a lock. So a block costs 13 to 26 bytes, neighbours share cache lines, and threads meet
 * only where their blocks do. A table grows and is never given back.
 *
 * An entry is a 16-bit key, 20 bits of size and a row's ref. A block too large for that has a
 * second entry with its whole size.
 */
#ifndef MC_RUNTIME_BLOCK_TABLE_H
#define MC_RUNTIME_BLOCK_TABLE_H

#include <sys/single_threaded.h>

#include "runtime/thread-ctx.h"
#include "runtime/shadow.h"

#define MC_REGION_BITS 14

#define MC_KEY_MASK 0xffff
#define MC_KEY_POOL (1 << MC_REGION_BITS)
#define MC_KEY_LARGE_SIZE (2 << MC_REGION_BITS)
#define MC_ENTRY_SIZE_SHIFT 16
#define MC_ENTRY_ROW_SHIFT (64 - MC_REF_BITS)
#define MC_ENTRY_LARGE ((1 << (MC_ENTRY_ROW_SHIFT - MC_ENTRY_SIZE_SHIFT)) - 1)

#define MC_SHADOW_WORDS ((1 << MC_REGION_BITS) / MC_SHADOW_SPAN)

struct mc_block_table {
	uint32_t *shadow; /* once there is one, it takes the small blocks */
	uint64_t *entries;
	uint32_t lock; /* the holder's ctx->thread */
	uint16_t count;
	uint8_t bits;  /* of the table's capacity; 0 for no table */
	uint8_t stuck; /* a wait for the lock ran out, and it hasn't been taken since */
};

bool mc_block_table_wait(struct mc_thread_ctx *ctx, struct mc_block_table *region);
bool mc_block_table_grow(struct mc_thread_ctx *ctx, struct mc_block_table *region,
			 unsigned int expected_count);
void mc_block_table_put_large_size(struct mc_block_table *region, uint32_t key, uint64_t size);
uint64_t mc_block_table_take_large_size(struct mc_block_table *region, uint32_t key);

MC_INLINE bool mc_block_table_lock(struct mc_thread_ctx *ctx, struct mc_block_table *region)
{
	ctx->held_lock = &region->lock;
	if (__libc_single_threaded && likely(!mc_load(&region->lock))) {
		mc_store(&region->lock, ctx->thread);
		mc_signal_barrier();
		return true;
	}
	return likely(mc_replace(&region->lock, 0, ctx->thread)) ||
	       mc_block_table_wait(ctx, region);
}

MC_INLINE void mc_block_table_unlock(struct mc_thread_ctx *ctx, struct mc_block_table *region)
{
	mc_assert(mc_load(&region->lock) == ctx->thread);
	mc_store_release(&region->lock, 0);
	ctx->held_lock = NULL;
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
MC_INLINE uint32_t mc_block_table_search(const struct mc_block_table *region, uint32_t key)
{
	uint32_t mask = (1U << region->bits) - 1, index = mc_key_home(key, region->bits);

	while (region->entries[index] && (region->entries[index] & MC_KEY_MASK) != key)
		index = (index + 1) & mask;
	return index;
}

/* Returns the entry that it replaced, or 0. */
MC_INLINE uint64_t mc_block_table_put(struct mc_block_table *region, uint64_t entry)
{
	uint64_t *slot = &region->entries[mc_block_table_search(region, entry & MC_KEY_MASK)];
	uint64_t old = *slot;

	mc_store(&region->count, region->count + !old);
	mc_assert(region->count < 1U << region->bits);
	*slot = entry;
	return old;
}

/* Returns the key's entry, or 0, and moves up those that had been put past it. */
MC_INLINE uint64_t mc_block_table_take(struct mc_block_table *region, uint32_t key)
{
	uint32_t mask = (1U << region->bits) - 1, hole = mc_block_table_search(region, key);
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

MC_INLINE struct mc_heap_block mc_entry_decode(uint64_t entry)
{
	return (struct mc_heap_block){ entry >> MC_ENTRY_SIZE_SHIFT & MC_ENTRY_LARGE,
				       entry >> MC_ENTRY_ROW_SHIFT };
}

/* For an entry that has left the table. Its second entry leaves too. */
MC_INLINE struct mc_heap_block mc_block_of(struct mc_block_table *region, uint64_t entry)
{
	struct mc_heap_block block = mc_entry_decode(entry);

	if (unlikely(block.size == MC_ENTRY_LARGE))
		block.size = mc_block_table_take_large_size(region, entry & MC_KEY_MASK);
	return block;
}

/* Whether a block and its second entry fit. */
MC_INLINE bool mc_block_table_has_room(const struct mc_block_table *region)
{
	return region->count + 1U < (5U << region->bits) / 8;
}

#endif /* MC_RUNTIME_BLOCK_TABLE_H */
