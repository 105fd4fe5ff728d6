/* SPDX-License-Identifier: MIT */
#include "base/hash-table.h"

#include "base/compiler.h"

#define FIRST_SEGMENT 32
#define FIRST_PLACES 128

static inline unsigned int segment_of(uint32_t number)
{
	return 31 - __builtin_clz(number + FIRST_SEGMENT - 1);
}

static inline struct mc_hash_entry *entry_at(const struct mc_hash_table *table, uint32_t number)
{
	unsigned int segment = segment_of(number);

	return &table->segments[segment][number + FIRST_SEGMENT - 1 - (1U << segment)];
}

static inline bool has_key(const struct mc_hash_entry *entry, struct mc_fingerprint key)
{
	return entry->first == key.first && entry->second == key.second >> 40;
}

static void file(struct mc_hash_index *index, uint64_t first, uint32_t number)
{
	uint32_t at = first & index->mask;

	while (index->places[at])
		at = (at + 1) & index->mask;
	index->places[at] = (first >> 32 & ~index->mask) | number;
}

/* Each part comes into use only when it is whole, in case a signal handler jumps out. */
static uint32_t add(struct mc_hash_table *table, struct mc_pool *pool, struct mc_fingerprint key)
{
	struct mc_hash_index *index = table->index;
	uint32_t number = table->count + 1, segment = segment_of(number);

	if (!table->segments[segment])
		table->segments[segment] =
			mc_pool_take(pool, sizeof(struct mc_hash_entry) << segment);
	if (!index || number > index->mask / 8 * 7) {
		uint32_t places = index ? 2 * (index->mask + 1) : FIRST_PLACES;

		index = mc_pool_take(pool, sizeof(*index) + places * sizeof(*index->places));
		if (!index)
			return 0;
		index->mask = places - 1;
		for (uint32_t old = 1; old < number; old++)
			file(index, entry_at(table, old)->first, old);
		mc_signal_barrier();
		table->index = index;
	}
	if (!table->segments[segment])
		return 0;
	*entry_at(table, number) =
		(struct mc_hash_entry){ .first = key.first, .second = key.second >> 40 };
	mc_signal_barrier();
	table->count = number;
	mc_signal_barrier();
	file(index, key.first, number);
	return number;
}

static uint32_t search(const struct mc_hash_table *table, struct mc_fingerprint key)
{
	const struct mc_hash_index *index = table->index;

	for (uint32_t at = key.first, place; index && (place = index->places[at & index->mask]);
	     at++)
		if (!((place ^ key.first >> 32) & ~index->mask) &&
		    has_key(entry_at(table, place & index->mask), key))
			return place & index->mask;
	return 0;
}

struct mc_hash_entry *mc_hash_table_enter(struct mc_hash_table *table, struct mc_pool *pool,
					  struct mc_fingerprint key)
{
	struct mc_hash_entry *latest = table->latest, *entry = NULL;
	uint32_t number = latest ? latest->successor : 0;

	if (!number || !has_key(entry = entry_at(table, number), key)) {
		number = search(table, key) ?: add(table, pool, key);
		if (!number)
			return NULL;
		entry = entry_at(table, number);
	}
	if (latest)
		latest->successor = number;
	if (entry->successor)
		__builtin_prefetch(entry_at(table, entry->successor));
	return table->latest = entry;
}
