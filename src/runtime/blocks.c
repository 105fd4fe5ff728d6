/* SPDX-License-Identifier: MIT */
#include "runtime/blocks.h"

#include <errno.h>

/* So many small blocks pay for a shadow, within 32 bytes each: alone, or beside a full table. */
#define CROWD 72
#define CROWD_WITH_TABLE 144

/* One free in so many gives its region a shadow however few blocks it has, up to 2 MiB of them. */
#define FREES_PER_BUSY_REGION 64
#define MAX_BUSY_REGIONS 1024

struct mc_leaf *mc_leaves[MC_LEAF_CHAINS];

static bool any_leaf;
static uint32_t busy_regions;

void mc_blocks_reset(void)
{
	if (any_leaf)
		mc_clear_words(mc_leaves, sizeof(mc_leaves));
	any_leaf = false;
	busy_regions = 0;
}

static MC_COLD struct mc_block_table *create_region(uintptr_t address)
{
	struct mc_leaf **chain = &mc_leaves[(address >> MC_LEAF_BITS) % MC_LEAF_CHAINS];
	int saved_errno = errno;
	struct mc_leaf *leaf = mc_map_private(sizeof(*leaf));

	errno = saved_errno;
	if (!leaf)
		return NULL;
	mc_store(&any_leaf, true);
	leaf->prefix = address >> MC_LEAF_BITS;
	/* A thread that loses the race leaves its leaf, of one page, unused. */
	do
		leaf->next = mc_load_acquire(chain);
	while (!mc_block_table_of(address) && !mc_replace(chain, leaf->next, leaf));
	return mc_block_table_of(address);
}

/* The quick paths that a shadow serves neither weigh a sample nor keep a history. */
static bool shadows_allowed(void)
{
	return !mc_process.settings.sample_bytes && mc_process.history_size >> MC_SHADOW_SIZE_BITS;
}

static void add_shadow(struct mc_thread_ctx *ctx, struct mc_block_table *region)
{
	int saved_errno = errno;
	uint32_t *shadow = mc_pool_take(&ctx->pool, MC_SHADOW_WORDS * sizeof(*shadow));

	errno = saved_errno;
	if (!shadow)
		return;
	/* A fresh page that is read before it is written faults twice. */
	mc_store(&shadow[0], 0);
	mc_store(&shadow[MC_SHADOW_WORDS - 1], 0);
	mc_store_release(&region->shadow, shadow);
}

static unsigned int blocks_in_shadow(const struct mc_block_table *region)
{
	const uint32_t *shadow = mc_shadow_word(region, 0);
	unsigned int count = 0;

	for (unsigned int i = 0; shadow && i < MC_SHADOW_WORDS; i++)
		count += mc_load(&shadow[i]) != 0;
	return count;
}

static unsigned int small_blocks_in_table(const struct mc_block_table *region)
{
	unsigned int count = 0;

	for (uint32_t i = 0; region->count && i < 1U << region->bits; i++) {
		uint64_t entry = region->entries[i];

		count += !(entry & (MC_KEY_POOL | MC_KEY_LARGE_SIZE)) &&
			 mc_shadow_fits(entry & MC_KEY_MASK, mc_entry_decode(entry));
	}
	return count;
}

/* A heap that is growing fills each region much like the one before. */
static const struct mc_block_table *region_before(uintptr_t address)
{
	return mc_block_table_of(address - (1 << MC_REGION_BITS));
}

static unsigned int count_before(uintptr_t address)
{
	const struct mc_block_table *before = region_before(address);

	return before ? mc_load(&before->count) : 0;
}

static bool is_crowded(const struct mc_block_table *region, uintptr_t address)
{
	if (region->count >= CROWD_WITH_TABLE)
		return small_blocks_in_table(region) >= CROWD_WITH_TABLE / 2;
	return !region->entries &&
	       count_before(address) + blocks_in_shadow(region_before(address)) >= CROWD;
}

MC_INLINE struct mc_heap_block take_from_shadow(uint32_t *word, uintptr_t address)
{
	uint32_t found = word ? mc_load(word) : 0;

	if (!mc_shadow_holds(found, address))
		return (struct mc_heap_block){ 0 };
	mc_store(word, 0);
	return mc_shadow_decode(found);
}

MC_INLINE bool put_in_shadow(uint32_t *word, uintptr_t address, struct mc_heap_block block)
{
	if (!word || !mc_shadow_fits(address, block) || mc_load(word))
		return false;
	mc_store(word, mc_shadow_encode(address, block));
	return true;
}

MC_INLINE struct mc_heap_block put_in_table(struct mc_block_table *region, uint32_t key,
					    struct mc_heap_block block)
{
	uint64_t size = block.size < MC_ENTRY_LARGE ? block.size : MC_ENTRY_LARGE;
	uint64_t entry =
		(uint64_t)block.row << MC_ENTRY_ROW_SHIFT | size << MC_ENTRY_SIZE_SHIFT | key;
	struct mc_heap_block stale = mc_block_of(region, mc_block_table_put(region, entry));

	if (unlikely(size == MC_ENTRY_LARGE))
		mc_block_table_put_large_size(region, key, block.size);
	return stale;
}

/* For a locked region whose table is full. Returns whether the block went into a new shadow. */
static MC_NOINLINE bool spill_into_shadow(struct mc_thread_ctx *ctx, struct mc_block_table *region,
					  uintptr_t address, struct mc_heap_block block)
{
	if (region->shadow || !mc_shadow_fits(address, block) || !shadows_allowed() ||
	    !is_crowded(region, address))
		return false;
	add_shadow(ctx, region);
	return put_in_shadow(mc_shadow_word(region, address), address, block);
}

bool mc_blocks_add(struct mc_thread_ctx *ctx, uintptr_t address, bool pool,
		   struct mc_heap_block block, struct mc_stale_blocks *stale)
{
	struct mc_block_table *region = mc_block_table_of(address) ?: create_region(address);
	uint32_t *word = pool ? NULL : mc_shadow_word(region, address);
	bool kept = true;

	*stale = (struct mc_stale_blocks){ .in_shadow = take_from_shadow(word, address) };
	if (put_in_shadow(word, address, block))
		return true;
	if (unlikely(!region) || !mc_block_table_lock(ctx, region))
		return false;
	if (likely(mc_block_table_has_room(region)) || pool ||
	    !spill_into_shadow(ctx, region, address, block)) {
		kept = likely(mc_block_table_has_room(region)) ||
		       mc_block_table_grow(ctx, region, count_before(address));
		if (likely(kept))
			stale->in_table = put_in_table(region, mc_key_of(address, pool), block);
	}
	mc_block_table_unlock(ctx, region);
	return kept;
}

static bool is_busy(struct mc_thread_ctx *ctx)
{
	return unlikely(++ctx->small_frees % FREES_PER_BUSY_REGION == 0) && shadows_allowed() &&
	       mc_load(&busy_regions) < MAX_BUSY_REGIONS;
}

struct mc_heap_block mc_blocks_remove(struct mc_thread_ctx *ctx, struct mc_block_table *region,
				      uintptr_t address, bool pool)
{
	uint32_t *word = pool ? NULL : mc_shadow_word(region, address);
	struct mc_heap_block block = take_from_shadow(word, address);

	if (block.row || !mc_load(&region->count) || !mc_block_table_lock(ctx, region))
		return block;
	block = mc_block_of(region, mc_block_table_take(region, mc_key_of(address, pool)));
	if (!pool && !region->shadow && mc_shadow_fits(address, block) && is_busy(ctx)) {
		mc_fetch_add(&busy_regions, 1);
		add_shadow(ctx, region);
	}
	mc_block_table_unlock(ctx, region);
	return block;
}
