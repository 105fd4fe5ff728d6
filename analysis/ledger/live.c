// SPDX-License-Identifier: MIT
/* Open addressing with linear probing. A removal moves later slots back, so none is a tombstone. */
#include "ledger/live.h"

#include "model/hash.h"

#define HUGE_SIZE UINT32_MAX
#define FULL_PERCENT 85

struct mc_live_slot {
	uint64_t address; /* 0 if the slot is free */
	uint32_t size;
	uint32_t owner;
};

static size_t home_of(const struct mc_live_table *table, uint64_t address)
{
	return (mc_hash(mc_hash(0, address), 0) >> 32) * table->capacity >> 32;
}

static size_t after(const struct mc_live_table *table, size_t index)
{
	return index + 1 < table->capacity ? index + 1 : 0;
}

/* The address's slot, or the free one that it would take. */
static size_t find(const struct mc_live_table *table, uint64_t address)
{
	size_t index = home_of(table, address);

	while (table->slots[index].address && table->slots[index].address != address)
		index = after(table, index);
	return index;
}

static void grow(struct mc_live_table *table)
{
	g_autofree struct mc_live_slot *old = table->slots;
	size_t old_capacity = table->capacity;

	table->capacity = MAX(old_capacity + old_capacity / 2, 16);
	table->slots = g_new0(struct mc_live_slot, table->capacity);
	for (size_t i = 0; i < old_capacity; i++) {
		if (old[i].address)
			table->slots[find(table, old[i].address)] = old[i];
	}
}

void mc_live_put(struct mc_live_table *table, const struct mc_live_block *block)
{
	if (++table->count * UINT64_C(100) > table->capacity * (uint64_t)FULL_PERCENT)
		grow(table);
	table->slots[find(table, block->address)] =
		(struct mc_live_slot){ block->address, MIN(block->size, HUGE_SIZE), block->owner };
	if (block->size < HUGE_SIZE)
		return;
	if (!table->huge)
		table->huge = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	g_hash_table_add(table->huge, g_memdup2(block, sizeof(*block)));
}

static size_t distance(const struct mc_live_table *table, size_t from, size_t to)
{
	return to >= from ? to - from : to + table->capacity - from;
}

static void close_gap(struct mc_live_table *table, size_t gap)
{
	for (size_t i = after(table, gap); table->slots[i].address; i = after(table, i)) {
		size_t home = home_of(table, table->slots[i].address);

		if (distance(table, home, i) >= distance(table, gap, i)) {
			table->slots[gap] = table->slots[i];
			gap = i;
		}
	}
	table->slots[gap].address = 0;
}

bool mc_live_take(struct mc_live_table *table, uint64_t address, struct mc_live_block *block)
{
	const struct mc_live_slot *slot = table->count ? &table->slots[find(table, address)] : NULL;

	if (!slot || !slot->address)
		return false;
	*block = (struct mc_live_block){ address, slot->size, slot->owner };
	if (slot->size == HUGE_SIZE) {
		*block = *(struct mc_live_block *)g_hash_table_lookup(table->huge, &address);
		g_hash_table_remove(table->huge, &address);
	}
	close_gap(table, slot - table->slots);
	table->count--;
	return true;
}

void mc_live_clear(struct mc_live_table *table)
{
	g_free(table->slots);
	g_clear_pointer(&table->huge, g_hash_table_unref);
	*table = (struct mc_live_table){ 0 };
}
