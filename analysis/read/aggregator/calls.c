// SPDX-License-Identifier: MIT
/*
 * One event per call. Live bytes, shares of the peak and temporaries are worked out here as the
 * runtime works them out for totals.
 */
#include <string.h>

#include "common/hash.h"
#include "read/aggregator/image.h"

struct mc_calling_thread {
	uint64_t tid;
	/* The latest block that it allocated, until it frees that. */
	uint64_t latest;
	bool latest_in_pool;
	/* The latest that it freed, which a realloc that fails brings back. */
	struct mc_live_block freed;
	bool freed_was_temporary;
	/* The latest that it enlarged with realloc, and how often in a row. */
	struct mc_live_block growing;
	uint32_t growth_steps;
};

/* The calls that agree in their stack and tags share a row, whatever their thread is called. */
struct call_key {
	struct mc_stack stack;
	struct mc_raw_tags tags;
	uint32_t index; /* the row's; not part of the key */
};

MC_DEFINE_KEY(key, offsetof(struct call_key, index))

static struct mc_call_state *need_calls(struct mc_raw_image *image)
{
	if (G_UNLIKELY(!image->calls)) {
		image->calls = g_new0(struct mc_call_state, 1);
		image->tables[MC_CALLS] = mc_raw_table_new();
		image->tables[MC_CALLS]->row_index =
			g_hash_table_new_full(hash_key, same_key, g_free, NULL);
	}
	return image->calls;
}

static struct mc_calling_thread *thread_of(struct mc_call_state *calls, int32_t tid)
{
	if (!calls->recent_thread || calls->recent_thread->tid != (uint64_t)tid)
		calls->recent_thread =
			mc_id_table_get(&calls->threads, tid, sizeof(*calls->recent_thread));
	return calls->recent_thread;
}

/* Returns the row's index. */
static uint32_t row_of(struct mc_aggregator *aggregator, struct mc_raw_table *table,
		       const struct mc_call_event *call)
{
	struct call_key key = {
		.stack = mc_raw_table_stack(table, &call->stack, aggregator->node_cache),
		.tags = { mc_aggregator_string_id(aggregator, call->op),
			  mc_aggregator_string_id(aggregator, call->scope), .tid = call->tid,
			  .kind = call->kind },
		.index = table->row_count,
	};
	const struct call_key *known = g_hash_table_lookup(table->row_index, &key);
	struct mc_raw_row *row;

	if (known)
		return known->index;
	row = mc_raw_table_add_row(table);
	row->stack = key.stack;
	row->tags = key.tags;
	row->tags.thread = mc_aggregator_string_id(aggregator, call->thread);
	g_hash_table_add(table->row_index, g_memdup2(&key, sizeof(key)));
	return key.index;
}

/* Whether the call counts: it is in time, and not another session's copy of one that does. */
static bool admit(struct mc_raw_image *image, enum memcaller_kind kind)
{
	struct mc_aggregator *aggregator = image->aggregator;
	const struct mc_moment *now = &aggregator->now;
	struct mc_claim *claim;

	mc_raw_image_touch(image);
	if (G_UNLIKELY(!image->claims))
		image->claims = g_new0(struct mc_claim, MEMCALLER_KIND_IO + 1);
	claim = &image->claims[kind];
	if (G_UNLIKELY(claim->counted.set && claim->session != now->session)) {
		if (claim->trace == aggregator->trace ||
		    now->ns <= claim->counted.last_ns + MC_SAME_CALL_NS) {
			mc_span_cover(&claim->skipped, now->ns);
			return false;
		}
		/* A later session takes over, and what was skipped just before may be its alone. */
		image->missed_calls |= claim->skipped.set;
	}
	claim->session = now->session;
	claim->trace = aggregator->trace;
	mc_span_cover(&claim->counted, now->ns);
	image->calls_seen++;
	return !mc_after_window(aggregator, aggregator->now.ns);
}

/* A row's share is copied lazily: just before its first change after a peak, or at the end. */
void mc_calls_copy_peak(const struct mc_call_state *calls, struct mc_raw_row *row)
{
	if (row->peak_number != calls->peak_number) {
		row->peak_number = calls->peak_number;
		row->metrics[MC_METRIC_PEAK_BYTES] = row->metrics[MC_METRIC_LIVE_BYTES];
	}
}

static void change_live(struct mc_raw_image *image, const struct mc_live_block *block, int sign)
{
	struct mc_raw_row *row = mc_raw_row_at(image->tables[MC_CALLS], block->owner);
	struct mc_call_state *calls = image->calls;
	struct mc_bucket *bucket = mc_raw_image_bucket(image);
	uint64_t change = block->size * sign;

	mc_calls_copy_peak(calls, row);
	row->metrics[MC_METRIC_LIVE_BYTES] += change;
	row->metrics[MC_METRIC_LIVE_BLOCKS] += sign;
	bucket->heap_change += change;
	image->heap_bytes += change;
	calls->live_bytes += change;
	if (calls->live_bytes > calls->peak_bytes) {
		image->peak_bytes += calls->live_bytes - calls->peak_bytes;
		calls->peak_bytes = calls->live_bytes;
		calls->peak_number++;
	}
}

/* The owner is a row's index plus 1, or 0 for a release. */
static void record_block(struct mc_raw_image *image, uint32_t owner, uint64_t address,
			 uint64_t size)
{
	struct memcaller_block block = { image->id, owner, image->aggregator->now.clock_ns, address,
					 size };

	mc_raw_image_add_block(image, &(struct mc_block_record){ block, MC_CALLS });
}

static void make_live(struct mc_raw_image *image, bool pool, const struct mc_live_block *block)
{
	struct mc_live_table *table = &image->calls->live[pool];
	struct mc_live_block stale;

	/* The trace may lack a free, but one address is one block. */
	if (mc_live_table_take(table, block->address, &stale))
		change_live(image, &stale, -1);
	mc_live_table_put(table, block);
	change_live(image, block, 1);
	record_block(image, block->owner + 1, block->address, block->size);
}

/* Whether the call enlarged a block that was already growing. */
static bool regrows(struct mc_calling_thread *thread, uint32_t index,
		    const struct mc_call_event *call)
{
	const struct mc_live_block *old = &thread->freed;
	bool goes_on =
		thread->growing.address == old->address && thread->growing.owner == old->owner;

	if (!call->source || call->source != old->address || call->size <= old->size)
		return false;
	thread->growth_steps = goes_on ? thread->growth_steps + 1 : 1;
	thread->growing = (struct mc_live_block){ call->address, call->size, index };
	return old->owner == index || thread->growth_steps > MEMCALLER_GROWTH_STEPS;
}

static void allocate(struct mc_raw_image *image, uint32_t index, const struct mc_call_event *call)
{
	struct mc_calling_thread *thread = thread_of(image->calls, call->tid);
	bool pool = call->flags & MEMCALLER_CALL_POOL;

	if (!(call->flags & MEMCALLER_CALL_FAILED) && call->address) {
		if (regrows(thread, index, call) &&
		    !mc_before_window(image->aggregator, image->aggregator->now.ns))
			mc_raw_row_at(image->tables[MC_CALLS], index)->metrics[MC_METRIC_REPEATS]++;
		make_live(image, pool, &(struct mc_live_block){ call->address, call->size, index });
		thread->latest = call->address;
		thread->latest_in_pool = pool;
	} else if (call->flags & MEMCALLER_CALL_FAILED && call->source &&
		   call->source == thread->freed.address) {
		struct mc_raw_row *owner =
			mc_raw_row_at(image->tables[MC_CALLS], thread->freed.owner);

		make_live(image, pool, &thread->freed);
		owner->metrics[MC_METRIC_TEMPORARY] -= thread->freed_was_temporary;
		if (thread->freed_was_temporary)
			thread->latest = call->source;
	}
	thread->freed.address = 0;
}

static void count(struct mc_raw_image *image, struct mc_raw_row *row,
		  const struct mc_call_event *call)
{
	struct mc_bucket *bucket = mc_raw_image_bucket(image);
	uint64_t *metrics = row->metrics;

	metrics[MC_METRIC_CALLS]++;
	metrics[MC_METRIC_TIME_NS] =
		mc_saturating_add(metrics[MC_METRIC_TIME_NS], call->duration_ns);
	metrics[MC_METRIC_MAX_NS] = MAX(metrics[MC_METRIC_MAX_NS], call->duration_ns);
	if (call->flags & MEMCALLER_CALL_FAILED) {
		metrics[MC_METRIC_FAILED]++;
		return;
	}
	bucket->bytes[call->kind] = mc_saturating_add(bucket->bytes[call->kind], call->size);
	metrics[MC_METRIC_BYTES] = mc_saturating_add(metrics[MC_METRIC_BYTES], call->size);
	metrics[MC_METRIC_REPEATS] += !!(call->flags & MEMCALLER_CALL_REPEAT);
	mc_raw_row_add_size(row, memcaller_size_bucket(call->size), 1);
}

void mc_aggregator_call(struct mc_aggregator *aggregator, const struct mc_call_event *call)
{
	struct mc_raw_image *image = mc_aggregator_image(aggregator, call->image);
	uint32_t index;

	if (!admit(image, call->kind))
		return;
	need_calls(image);
	index = row_of(aggregator, image->tables[MC_CALLS], call);
	if (!mc_before_window(aggregator, aggregator->now.ns))
		count(image, mc_raw_row_at(image->tables[MC_CALLS], index), call);
	if (call->kind == MEMCALLER_KIND_HEAP && call->no_frees)
		image->no_frees = true;
	else if (call->kind == MEMCALLER_KIND_HEAP)
		allocate(image, index, call);
	if (call->kind != MEMCALLER_KIND_MAP || call->flags & MEMCALLER_CALL_FAILED)
		return;
	if (!strcmp(call->op, "mremap"))
		record_block(image, 0, call->source, 0);
	if (!strcmp(call->op, "mmap") || !strcmp(call->op, "mremap"))
		record_block(image, index + 1, call->address, call->size);
	else if (!strcmp(call->op, "munmap"))
		record_block(image, 0, call->address, call->size);
}

void mc_aggregator_release(struct mc_aggregator *aggregator, const struct mc_call_event *call)
{
	struct mc_raw_image *image = mc_aggregator_image(aggregator, call->image);
	bool pool = call->flags & MEMCALLER_CALL_POOL;
	struct mc_calling_thread *thread;
	struct mc_raw_row *owner;

	if (!admit(image, MEMCALLER_KIND_HEAP) || !call->address)
		return;
	thread = thread_of(need_calls(image), call->tid);
	thread->freed.address = 0;
	if (!mc_live_table_take(&image->calls->live[pool], call->address, &thread->freed))
		return;
	owner = mc_raw_row_at(image->tables[MC_CALLS], thread->freed.owner);
	thread->freed_was_temporary =
		owner->tags.tid == call->tid && thread->latest == call->address &&
		thread->latest_in_pool == pool && !mc_before_window(aggregator, aggregator->now.ns);
	if (thread->freed_was_temporary) {
		owner->metrics[MC_METRIC_TEMPORARY]++;
		thread->latest = 0;
	}
	change_live(image, &thread->freed, -1);
	record_block(image, 0, call->address, thread->freed.size);
}
