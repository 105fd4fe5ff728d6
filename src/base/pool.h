/* SPDX-License-Identifier: MIT */
/* Private memory for one owner, straight from the kernel. It is given back all at once or never. */
#ifndef MC_BASE_POOL_H
#define MC_BASE_POOL_H

#include <stddef.h>

struct mc_pool_region;

/* A zeroed pool is empty. */
struct mc_pool {
	struct mc_pool_region *first, *current;
	size_t taken; /* from the current region */
	size_t total; /* from all of them */
};

/* Returns zeroed memory, aligned to 16 bytes, or NULL. */
void *mc_pool_take(struct mc_pool *pool, size_t size);

/* Takes everything back, and keeps the regions for reuse. */
void mc_pool_rewind(struct mc_pool *pool);

/* Supplied by the pool's user: zeroed pages that cost nothing until they are touched, or NULL. */
void *mc_map_private(size_t size);

/* Likewise: has the kernel supply these pages now, in one go. */
void mc_prefault(void *start, size_t size);

#endif /* MC_BASE_POOL_H */
