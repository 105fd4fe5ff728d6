// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/mman.h>

#include "common/hash.h"
#include "model/private.h"

/* Rows are passed over many times, so all but the first chunk ask for huge pages. */
#define CHUNK_SIZE (2 << 20)
#define CHUNK_ROWS (CHUNK_SIZE / sizeof(struct mc_row))

/* row->packed is 0, or calls << CALLS_SHIFT | bucket << 1 | ONE_SIZE, or (an extra + 1) << 1. */
#define ONE_SIZE 1
#define CALLS_SHIFT 6
#define MOST_PACKED_CALLS (UINT32_MAX >> CALLS_SHIFT)

_Static_assert(MEMCALLER_SIZE_BUCKETS <= 1 << (CALLS_SHIFT - 1),
	       "a bucket must fit in row->packed");

struct mc_row_store {
	GPtrArray *chunks; /* each an array of rows */
	uint32_t count;
	/* Most stacks have one row, which takes no hashing to find. */
	GArray *first_at_node; /* uint32_t: a row's id plus 1, or 0 */
	GHashTable *others;
	GArray *extras; /* struct mc_row_extra */
};

/* What doesn't fit in row->packed. Most rows have one size, and need none. */
struct mc_row_extra {
	struct mc_histogram sizes;
	uint64_t held_bytes;
};

static guint hash_row_key(const void *key)
{
	const struct mc_row *row = key;

	return mc_mix(mc_mix(row->tags->key->id, (uint64_t)row->stack.node << 32), row->owner.node);
}

static gboolean same_row_key(const void *left, const void *right)
{
	const struct mc_row *a = left, *b = right;

	return a->tags->key == b->tags->key && a->stack.node == b->stack.node &&
	       a->stack.end == b->stack.end && a->owner.node == b->owner.node &&
	       a->owner.end == b->owner.end;
}

static void clear_extra(void *extra)
{
	mc_histogram_clear(&((struct mc_row_extra *)extra)->sizes);
}

struct mc_row_store *mc_row_store_new(void)
{
	struct mc_row_store *store = g_new0(struct mc_row_store, 1);

	store->chunks = g_ptr_array_new_with_free_func(free);
	store->first_at_node = g_array_new(false, true, sizeof(uint32_t));
	store->others = g_hash_table_new(hash_row_key, same_row_key);
	store->extras = g_array_new(false, false, sizeof(struct mc_row_extra));
	g_array_set_clear_func(store->extras, clear_extra);
	return store;
}

void mc_row_store_free(struct mc_row_store *store)
{
	g_ptr_array_unref(store->chunks);
	g_array_unref(store->first_at_node);
	g_hash_table_unref(store->others);
	g_array_unref(store->extras);
	g_free(store);
}

static struct mc_row *row_at(const struct mc_row_store *store, uint32_t id)
{
	return (struct mc_row *)store->chunks->pdata[id / CHUNK_ROWS] + id % CHUNK_ROWS;
}

static struct mc_row *new_row(struct mc_row_store *store, const struct mc_row *key)
{
	struct mc_row *row;

	if (store->count % CHUNK_ROWS == 0) {
		void *chunk = aligned_alloc(CHUNK_SIZE, CHUNK_SIZE);

		if (!chunk)
			g_error("out of memory");
		if (store->count)
			madvise(chunk, CHUNK_SIZE, MADV_HUGEPAGE);
		g_ptr_array_add(store->chunks, chunk);
	}
	row = row_at(store, store->count);
	*row = *key;
	row->id = store->count++;
	return row;
}

struct mc_row *mc_row_store_get(struct mc_row_store *store, const struct mc_row *key)
{
	struct mc_row *row;
	uint32_t *first;

	if (key->stack.node >= store->first_at_node->len)
		g_array_set_size(store->first_at_node, key->stack.node + CHUNK_ROWS);
	first = &g_array_index(store->first_at_node, uint32_t, key->stack.node);
	if (!*first) {
		*first = store->count + 1;
		return new_row(store, key);
	}
	row = row_at(store, *first - 1);
	if (same_row_key(row, key))
		return row;
	row = g_hash_table_lookup(store->others, key);
	if (!row) {
		row = new_row(store, key);
		g_hash_table_add(store->others, row);
	}
	return row;
}

uint32_t mc_row_id_limit(const struct mc_profile *profile)
{
	return profile->store->count;
}

void mc_profile_reset_rows(struct mc_profile *profile)
{
	for (uint32_t id = 0; id < profile->store->count; id++) {
		struct mc_row *row = row_at(profile->store, id);

		*row = (struct mc_row){ row->tags, row->stack,	   row->owner,
					row->kind, row->estimated, .id = id };
	}
	g_array_set_size(profile->store->extras, 0);
	g_ptr_array_set_size(profile->rows, 0);
	g_ptr_array_set_size(profile->other_rows, 0);
}

static struct mc_row_extra *extra_of(const struct mc_profile *profile, const struct mc_row *row)
{
	if (!row->packed || row->packed & ONE_SIZE)
		return NULL;
	return &g_array_index(profile->store->extras, struct mc_row_extra, (row->packed >> 1) - 1);
}

struct mc_histogram mc_row_unpack_sizes(const struct mc_profile *profile, const struct mc_row *row,
					uint64_t *room)
{
	const struct mc_row_extra *extra = extra_of(profile, row);

	*room = row->packed >> CALLS_SHIFT;
	if (extra)
		return extra->sizes;
	return (struct mc_histogram){ room, row->packed % (1 << CALLS_SHIFT) >> 1,
				      row->packed != 0 };
}

static struct mc_row_extra *need_extra(struct mc_profile *profile, struct mc_row *row)
{
	if (!extra_of(profile, row)) {
		struct mc_histogram sizes = mc_row_sizes(profile, row);
		struct mc_row_extra extra = { 0 };

		mc_histogram_merge(&extra.sizes, &sizes);
		g_array_append_val(profile->store->extras, extra);
		row->packed = profile->store->extras->len << 1;
	}
	return extra_of(profile, row);
}

void mc_row_add_size(struct mc_profile *profile, struct mc_row *row, unsigned int bucket,
		     uint64_t calls)
{
	uint32_t label = bucket << 1 | ONE_SIZE, known = row->packed >> CALLS_SHIFT;

	if (!calls)
		return;
	if ((!row->packed || row->packed % (1 << CALLS_SHIFT) == label) &&
	    calls <= MOST_PACKED_CALLS - known)
		row->packed = (known + calls) << CALLS_SHIFT | label;
	else
		mc_histogram_add(&need_extra(profile, row)->sizes, bucket, calls);
}

void mc_row_add_sizes(struct mc_profile *profile, struct mc_row *row,
		      const struct mc_histogram *sizes)
{
	for (unsigned int i = 0; i < sizes->length; i++)
		mc_row_add_size(profile, row, sizes->first + i, sizes->counts[i]);
}

uint64_t mc_row_held(const struct mc_profile *profile, const struct mc_row *row)
{
	return extra_of(profile, row) ? extra_of(profile, row)->held_bytes : 0;
}

void mc_row_add_held(struct mc_profile *profile, struct mc_row *row, uint64_t bytes)
{
	struct mc_row_extra *extra = bytes ? need_extra(profile, row) : NULL;

	if (extra)
		extra->held_bytes = mc_saturating_add(extra->held_bytes, bytes);
}
