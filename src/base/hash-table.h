/* SPDX-License-Identifier: MIT */
/*
 * A hash table for one thread, whose entries are never removed. A key is known by its fingerprint
 * alone. Of 88 bits, two among ten million keys agree in fewer than one run in 10^12.
 *
 * A program meets its keys in much the same order each time. So entries lie in the order of their
 * making, and each points to the one that followed it last. In g++, that finds seven in ten without
 * a search, and most others are near one that is in the cache.
 */
#ifndef MC_BASE_HASH_TABLE_H
#define MC_BASE_HASH_TABLE_H

#include "base/bytes.h"
#include "base/pool.h"

struct mc_fingerprint {
	uint64_t first, second;
};

static inline struct mc_fingerprint mc_fingerprint_add(struct mc_fingerprint print, uint64_t word)
{
	uint64_t second = (print.second + word + 1) * UINT64_C(0xd6e8feb86659fd93);

	return (struct mc_fingerprint){ mc_mix(print.first, word), second ^ second >> 29 };
}

struct mc_hash_entry {
	uint64_t first;
	uint32_t second : 24;
	uint32_t state : 8; /* this and the value are the user's, and start at 0 */
	uint32_t value;
	uint32_t successor; /* its number */
	/* The user's too: what to prefetch for the successor. */
	uint32_t successors_value;
	uint64_t successors_hint;
};

/* A zeroed table is empty. Entries are numbered from 1. */
struct mc_hash_table {
	struct mc_hash_entry *latest;
	uint32_t count;
	struct mc_hash_index {
		uint32_t mask;
		uint32_t places[]; /* an entry's number, with bits of its key above the mask */
	} * index;
	struct mc_hash_entry *segments[32]; /* each twice as long as the one before */
};

/* Finds or adds the key's entry. NULL if there is no memory. */
struct mc_hash_entry *mc_hash_table_enter(struct mc_hash_table *table, struct mc_pool *pool,
					  struct mc_fingerprint key);

/* A chained hash table for one thread, whose entries embed their links and are never removed. */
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

#endif /* MC_BASE_HASH_TABLE_H */
