/* SPDX-License-Identifier: MIT */
/*
 * A hash table for one thread, whose entries are never removed. A key is known by its fingerprint
 * alone, so that a search reads one cache line. Of 88 bits, two among ten million keys agree in
 * fewer than one run in 10^12.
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
	uint32_t value; /* 0 in a free entry, so set it last */
	uint32_t second : 24;
	uint32_t state : 8; /* the user's */
};

struct mc_hash_entries {
	uint32_t mask;
	_Alignas(16) struct mc_hash_entry at[];
};

/* A zeroed table is empty. */
struct mc_hash_table {
	struct mc_hash_entries *entries;
	uint32_t count;
};

/* The key's entry, with a value of 0 if it is new. NULL if there is no memory. */
struct mc_hash_entry *mc_hash_table_enter(struct mc_hash_table *table, struct mc_pool *pool,
					  struct mc_fingerprint key);

#endif /* MC_BASE_HASH_TABLE_H */
