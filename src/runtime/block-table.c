/* SPDX-License-Identifier: MIT */
#include "runtime/block-table.h"

#include "runtime/clock.h"

#define SMALLEST_TABLE_BITS 2
#define LARGEST_TABLE_BITS (MC_BLOCK_TABLE_SIZES - 1)

/* The holder may be the hook that this signal handler interrupted, or suspended by the program. */
bool mc_block_table_wait(struct mc_thread_ctx *ctx, struct mc_block_table *region)
{
	unsigned int attempts = mc_load(&region->stuck) ? MC_SPINS : MC_PATIENCE;
	MC_KEEP_ERRNO();
	bool locked = false;

	for (unsigned int attempt = 0; attempt < attempts && !locked; attempt++) {
		uint32_t holder = mc_load(&region->lock);

		if (holder == ctx->thread)
			break;
		if (holder)
			mc_back_off(attempt);
		else
			locked = mc_replace(&region->lock, 0, ctx->thread);
	}
	mc_store(&region->stuck, !locked);
	if (!locked) {
		ctx->held_lock = NULL;
		mc_image_warn(MC_WARNING_BLOCK_MISSED);
	}
	return locked;
}

static uint64_t *take_table(struct mc_thread_ctx *ctx, unsigned int bits)
{
	void **spare = ctx->spare_tables[bits];
	MC_KEEP_ERRNO();
	uint64_t *table;

	if (spare) {
		ctx->spare_tables[bits] = *spare;
		mc_clear_words(spare, sizeof(*table) << bits);
		return (uint64_t *)spare;
	}
	table = mc_pool_take(&ctx->pool, sizeof(*table) << bits);
	return table;
}

static unsigned int bits_for(unsigned int count)
{
	struct mc_block_table sized = { .count = count, .bits = SMALLEST_TABLE_BITS };

	while (!mc_block_table_has_room(&sized) && sized.bits < LARGEST_TABLE_BITS)
		sized.bits++;
	return sized.bits;
}

bool mc_block_table_grow(struct mc_thread_ctx *ctx, struct mc_block_table *region,
			 unsigned int expected_count)
{
	struct mc_block_table old = { .entries = region->entries, .bits = region->bits };
	struct mc_block_table new = { .bits = old.bits ? old.bits + 1U : bits_for(expected_count) };

	if (new.bits > LARGEST_TABLE_BITS || !(new.entries = take_table(ctx, new.bits)))
		return false;
	for (uint32_t i = 0; old.entries && i < 1U << old.bits; i++)
		if (old.entries[i])
			mc_block_table_put(&new, old.entries[i]);

	/* In this order, a longjmp from a signal handler leaves no index outside the table. */
	mc_store(&region->entries, new.entries);
	mc_signal_barrier();
	mc_store(&region->bits, new.bits);
	if (old.entries) {
		*(void **)old.entries = ctx->spare_tables[old.bits];
		mc_signal_barrier();
		ctx->spare_tables[old.bits] = old.entries;
	}
	return true;
}

void mc_block_table_put_large_size(struct mc_block_table *region, uint32_t key, uint64_t size)
{
	mc_block_table_put(region, size << MC_ENTRY_SIZE_SHIFT | MC_KEY_LARGE_SIZE | key);
}

uint64_t mc_block_table_take_large_size(struct mc_block_table *region, uint32_t key)
{
	return mc_block_table_take(region, MC_KEY_LARGE_SIZE | key) >> MC_ENTRY_SIZE_SHIFT;
}
