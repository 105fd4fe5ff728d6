/* SPDX-License-Identifier: MIT */
/* Loops over GLib's containers, and sorting them. */
#ifndef MC_COMMON_CONTAINERS_H
#define MC_COMMON_CONTAINERS_H

#include <glib.h>

/* Over a GPtrArray that doesn't grow meanwhile: mc_for_each(char, name, names). */
#define mc_for_each(type, item, array) mc_for_each_while(type, item, array, true)
/* NOLINTBEGIN(bugprone-macro-parentheses): a type can't have them. */
#define mc_for_each_while(type, item, array, condition)                      \
	for (type * item, **item##_at = (type **)(array)->pdata;             \
	     (size_t)(item##_at - (type **)(array)->pdata) < (array)->len && \
	     (item = *item##_at, condition);                                 \
	     item##_at++)

/* The same over a GArray, with a pointer to each element. */
#define mc_for_each_item(type, item, array)      \
	for (type *item = (type *)(array)->data; \
	     (size_t)(item - (type *)(array)->data) < (array)->len; item++)

/* Over a GHashTable's values, into a variable of the caller's. item_at is the iterator. */
#define mc_for_each_value(item, table)                                         \
	for (GHashTableIter item##_at,                                         \
	     *begun = (g_hash_table_iter_init(&item##_at, table), &item##_at); \
	     g_hash_table_iter_next(begun, NULL, (void **)&item);)
/* NOLINTEND(bugprone-macro-parentheses) */

/* -1, 0 or 1, for sorting. */
#define MC_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif /* MC_COMMON_CONTAINERS_H */
