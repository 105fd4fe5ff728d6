// SPDX-License-Identifier: MIT
#include "model/row-store.h"

#define CHUNK_ROWS 4096

/* row->packed is 0, or calls and their one bucket above this flag, or an extra's number above it.
 */
#define ONE_SIZE 1
#define CALLS_SHIFT 6
#define MOST_PACKED_CALLS (UINT32_MAX >> CALLS_SHIFT)

_Static_assert(MEMCALLER_SIZE_BUCKETS <= 1 << (CALLS_SHIFT - 1),
	       "a bucket must fit in row->packed");

static struct mc_row *row_at(const struct mc_row_store *store, uint32_t id)
{
	return (struct mc_row *)store->chunks->pdata[id / CHUNK_ROWS] + id % CHUNK_ROWS;
}

static struct mc_row *new_row(struct mc_row_store *store, const struct mc_row *key)
{
	struct mc_row *row;

	if (store->count % CHUNK_ROWS == 0)
		g_ptr_array_add(store->chunks, g_new(struct mc_row, CHUNK_ROWS));
	row = row_at(store, store->count);
	*row = *key;
	row->id = store->count++;
	return row;
}

static struct mc_row *find_or_add(struct mc_profile *profile, const struct mc_row *key)
{
	struct mc_row_store *store = profile->store;
	struct mc_row *row;
	uint32_t *first;

	if (key->stack.node >= store->first_at_node->len)
		g_array_set_size(store->first_at_node, profile->tree.count + CHUNK_ROWS);
	first = &g_array_index(store->first_at_node, uint32_t, key->stack.node);
	if (!*first) {
		*first = store->count + 1;
		return new_row(store, key);
	}
	row = row_at(store, *first - 1);
	if (mc_same_row_key(row, key))
		return row;
	row = g_hash_table_lookup(store->others, key);
	if (!row) {
		row = new_row(store, key);
		g_hash_table_add(store->others, row);
	}
	return row;
}

/* Drops the host, the process and the thread where the two differ. */
static const struct mc_tags *shared_tags(struct mc_profile *profile, const struct mc_tags *tags,
					 const struct mc_tags *more)
{
	struct mc_tags shared = *tags;

	shared.host = tags->host == more->host ? tags->host : NULL;
	shared.process = tags->process == more->process ? tags->process : NULL;
	shared.thread = tags->thread == more->thread ? tags->thread : NULL;
	if (shared.host == tags->host && shared.process == tags->process &&
	    shared.thread == tags->thread)
		return tags;
	return mc_profile_tags(profile, &shared);
}

struct mc_row *mc_profile_row_for(struct mc_profile *profile, const struct mc_tags *tags,
				  struct mc_stack stack, struct mc_stack owner)
{
	struct mc_row key = { tags, stack, owner, tags->kind, .estimated = tags->estimated };
	struct mc_row *row = find_or_add(profile, &key);

	if (!row->listed) {
		row->tags = tags;
		row->listed = true;
		g_ptr_array_add(profile->rows, row);
	} else if (row->tags != tags) {
		row->tags = shared_tags(profile, row->tags, tags);
	}
	return row;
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
