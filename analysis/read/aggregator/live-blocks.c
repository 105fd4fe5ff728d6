// SPDX-License-Identifier: MIT
/*
 * Open addressing with linear probing. A removal moves later slots back, so none is a tombstone.
 * The table is in shards, so that only a small part of it is ever held twice while it grows.
 */
#include "read/aggregator/table.h"

#include "common/hash.h"

#define HUGE_SIZE UINT32_MAX
#define FULL_PERCENT 80
#define SHARDS 16
#define NEIGHBOUR_BITS 7

struct slot {
	uint64_t address; /* 0 if the slot is free */
	uint32_t size;
	uint32_t owner;
};

struct mc_live_shard {
	struct slot *slots;
	size_t capacity;
	size_t count;
};

/* Small blocks that lie together tend to come and go together, so they share a cache miss. */
static uint64_t hash_of(uint64_t address)
{
	return mc_mix(mc_mix(0, address >> NEIGHBOUR_BITS), 0);
}

static struct mc_live_shard *shard_of(const struct mc_live_table *table, uint64_t address)
{
	return &table->shards[hash_of(address) % SHARDS];
}

static size_t home_of(const struct mc_live_shard *shard, uint64_t address)
{
	return (hash_of(address) >> 32) * shard->capacity >> 32;
}

static size_t after(const struct mc_live_shard *shard, size_t index)
{
	return index + 1 < shard->capacity ? index + 1 : 0;
}

/* The address's slot, or the free one that it would take. */
static struct slot *find(const struct mc_live_shard *shard, uint64_t address)
{
	size_t index = home_of(shard, address);

	while (shard->slots[index].address && shard->slots[index].address != address)
		index = after(shard, index);
	return &shard->slots[index];
}

static void grow(struct mc_live_shard *shard)
{
	g_autofree struct slot *old = shard->slots;
	size_t old_capacity = shard->capacity;

	shard->capacity = MAX(old_capacity + old_capacity / 2, 4);
	shard->slots = g_new0(struct slot, shard->capacity);
	for (size_t i = 0; i < old_capacity; i++) {
		if (old[i].address)
			*find(shard, old[i].address) = old[i];
	}
}

void mc_live_table_put(struct mc_live_table *table, const struct mc_live_block *block)
{
	struct mc_live_shard *shard;

	if (!table->shards)
		table->shards = g_new0(struct mc_live_shard, SHARDS);
	shard = shard_of(table, block->address);
	if (++shard->count * UINT64_C(100) > shard->capacity * (uint64_t)FULL_PERCENT)
		grow(shard);
	*find(shard, block->address) =
		(struct slot){ block->address, MIN(block->size, HUGE_SIZE), block->owner };
	if (block->size < HUGE_SIZE)
		return;
	if (!table->huge)
		table->huge = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	g_hash_table_add(table->huge, g_memdup2(block, sizeof(*block)));
}

static size_t distance(const struct mc_live_shard *shard, size_t from, size_t to)
{
	return to >= from ? to - from : to + shard->capacity - from;
}

static void close_gap(struct mc_live_shard *shard, size_t gap)
{
	for (size_t i = after(shard, gap); shard->slots[i].address; i = after(shard, i)) {
		size_t home = home_of(shard, shard->slots[i].address);

		if (distance(shard, home, i) >= distance(shard, gap, i)) {
			shard->slots[gap] = shard->slots[i];
			gap = i;
		}
	}
	shard->slots[gap].address = 0;
}

bool mc_live_table_take(struct mc_live_table *table, uint64_t address, struct mc_live_block *block)
{
	struct mc_live_shard *shard = table->shards ? shard_of(table, address) : NULL;
	const struct slot *slot = shard && shard->count ? find(shard, address) : NULL;

	if (!slot || !slot->address)
		return false;
	*block = (struct mc_live_block){ address, slot->size, slot->owner };
	if (slot->size == HUGE_SIZE) {
		*block = *(struct mc_live_block *)g_hash_table_lookup(table->huge, &address);
		g_hash_table_remove(table->huge, &address);
	}
	close_gap(shard, slot - shard->slots);
	shard->count--;
	return true;
}

void mc_live_table_clear(struct mc_live_table *table)
{
	for (int i = 0; table->shards && i < SHARDS; i++)
		g_free(table->shards[i].slots);
	g_clear_pointer(&table->shards, g_free);
	g_clear_pointer(&table->huge, g_hash_table_unref);
}
