/* SPDX-License-Identifier: MIT */
#include "base/pool.h"

#include "base/bytes.h"
#include "base/compiler.h"

#define SMALLEST_REGION ((size_t)256 << 10)
#define PREFAULT_STEP ((size_t)32 << 10)
#define LARGEST_REGION ((size_t)8 << 20)

struct mc_pool_region {
	struct mc_pool_region *next;
	size_t size;
	size_t dirty; /* how much was ever handed out */
	_Alignas(16) char data[];
};

static struct mc_pool_region *next_region(struct mc_pool *pool, size_t needed)
{
	struct mc_pool_region **link = pool->current ? &pool->current->next : &pool->first;
	size_t size = pool->total < LARGEST_REGION ? pool->total : LARGEST_REGION;
	struct mc_pool_region *region;

	for (; *link; link = &(*link)->next)
		if ((*link)->size >= needed)
			return *link;

	size = MC_ROUND_UP(size > needed ? size : needed, SMALLEST_REGION);
	region = mc_map_private(sizeof(*region) + size);
	if (!region)
		return NULL;
	region->size = size;
	*link = region;
	return region;
}

void *mc_pool_take(struct mc_pool *pool, size_t size)
{
	struct mc_pool_region *region = pool->current;
	size_t start = pool->taken;

	size = MC_ROUND_UP(size, 16);
	if (!region || size > region->size - start) {
		region = next_region(pool, size);
		if (!region)
			return NULL;
		start = 0;
	}

	/* In this order, a longjmp from a signal handler wastes memory and never shares it. */
	pool->taken = region->size;
	mc_signal_barrier();
	pool->current = region;
	mc_signal_barrier();
	pool->taken = start + size;
	pool->total += size;

	if (start < region->dirty)
		mc_clear_words(region->data + start, size);
	if (start + size > region->dirty) {
		size_t ready = MC_ROUND_UP(region->dirty, PREFAULT_STEP);

		/* A pool that has come this far will go on. */
		if (start + size > ready && pool->total > PREFAULT_STEP)
			mc_prefault(region->data + ready,
				    MC_ROUND_UP(start + size, PREFAULT_STEP) - ready);
		region->dirty = start + size;
	}
	return region->data + start;
}

void mc_pool_rewind(struct mc_pool *pool)
{
	pool->current = NULL;
	pool->taken = 0;
	pool->total = 0;
}
