/* SPDX-License-Identifier: MIT */
#include "base/hash-table.h"

#include "base/compiler.h"

#define FIRST_ENTRIES 64

static inline struct mc_hash_entry *place_of(struct mc_hash_entries *entries, uint64_t first,
					     uint32_t second)
{
	for (uint32_t i = first;; i++) {
		struct mc_hash_entry *entry = &entries->at[i & entries->mask];

		if (!entry->value || (entry->first == first && entry->second == second))
			return entry;
	}
}

/* The old entries stay in use until the new are whole, in case a signal handler jumps out. */
static MC_COLD bool grow(struct mc_hash_table *table, struct mc_pool *pool)
{
	struct mc_hash_entries *old = table->entries, *new;
	uint32_t count = old ? 2 * (old->mask + 1) : FIRST_ENTRIES, used = 0;

	new = mc_pool_take(pool, sizeof(*new) + (size_t)count * sizeof(*new->at));
	if (!new)
		return false;
	new->mask = count - 1;
	for (uint32_t i = 0; old && i <= old->mask; i++) {
		if (old->at[i].value) {
			*place_of(new, old->at[i].first, old->at[i].second) = old->at[i];
			used++;
		}
	}
	mc_signal_barrier();
	table->entries = new;
	table->count = used;
	return true;
}

struct mc_hash_entry *mc_hash_table_enter(struct mc_hash_table *table, struct mc_pool *pool,
					  struct mc_fingerprint key)
{
	uint32_t second = key.second >> 40;
	struct mc_hash_entry *entry = NULL;

	if (likely(table->entries))
		entry = place_of(table->entries, key.first, second);
	if (entry && entry->value)
		return entry;
	if (!entry || table->count >= table->entries->mask / 4 * 3) {
		if (!grow(table, pool))
			return NULL;
		entry = place_of(table->entries, key.first, second);
	}
	*entry = (struct mc_hash_entry){ .first = key.first, .second = second };
	table->count++;
	return entry;
}
