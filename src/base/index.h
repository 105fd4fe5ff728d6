/* SPDX-License-Identifier: MIT */
/* A chained hash table for one thread, whose entries embed their links and are never removed. */
#ifndef MC_BASE_INDEX_H
#define MC_BASE_INDEX_H

#include <stdbool.h>
#include <stdint.h>

#include "base/pool.h"

struct mc_link {
	struct mc_link *next;
	uint32_t hash;
};

struct mc_buckets {
	uint32_t mask;
	struct mc_link *heads[];
};

/* A zeroed index is empty. */
struct mc_index {
	struct mc_buckets *buckets;
	uint32_t count;
};

/* The chain that holds this hash, among others. */
static inline struct mc_link *mc_index_chain(const struct mc_index *index, uint32_t hash)
{
	return index->buckets ? index->buckets->heads[hash & index->buckets->mask] : NULL;
}

#define mc_index_entry(pointer, type) ((type *)((char *)(pointer)-offsetof(type, link)))

bool mc_index_add(struct mc_index *index, struct mc_pool *pool, struct mc_link *link,
		  uint32_t hash);

#endif /* MC_BASE_INDEX_H */
