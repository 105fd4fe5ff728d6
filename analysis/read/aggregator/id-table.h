/* SPDX-License-Identifier: MIT */
/* Hash tables that own structs whose first member is a uint64_t id. */
#ifndef MC_READ_AGGREGATOR_ID_TABLE_H
#define MC_READ_AGGREGATOR_ID_TABLE_H

#include <glib.h>
#include <stdint.h>

/* The struct with this id, which is added, zeroed, if it is new. A NULL table is made first. */
static inline void *mc_id_table_get(GHashTable **table, uint64_t id, size_t size)
{
	uint64_t *found = *table ? g_hash_table_lookup(*table, &id) : NULL;

	if (!*table)
		*table = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	if (!found) {
		found = g_malloc0(size);
		*found = id;
		g_hash_table_add(*table, found);
	}
	return found;
}

static inline void *mc_id_table_find(GHashTable *table, uint64_t id)
{
	return table ? g_hash_table_lookup(table, &id) : NULL;
}

#endif /* MC_READ_AGGREGATOR_ID_TABLE_H */
