// SPDX-License-Identifier: MIT
/*
 * One event per call. Live bytes, shares of the peak and temporaries are worked out here as the
 * runtime works them out for totals.
 */
#include <string.h>

#include "read/aggregator/image.h"
#include "common/hash.h"

/* One call reaches each session in turn, so its events lie at most this far apart. */
#define TWIN_NS (250 * MC_NS_PER_MS)

struct mc_aggregator_thread {
	int32_t tid; /* first, as the key of calls->threads */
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

static guint hash_entry(const void *key)
{
	const struct mc_entry *entry = key;
	uint64_t hash = mc_hash_pointer(mc_hash(entry->kind, entry->tid), entry->stack);

	return mc_hash_pointer(mc_hash_pointer(hash, entry->op), entry->scope);
}

static gboolean same_entry(const void *left, const void *right)
{
	const struct mc_entry *a = left, *b = right;

	return a->stack == b->stack && a->tid == b->tid && a->kind == b->kind && a->op == b->op &&
	       a->scope == b->scope;
}

static struct mc_call_state *state_of(struct mc_aggregator_image *image)
{
	if (G_UNLIKELY(!image->calls)) {
		image->calls = g_new0(struct mc_call_state, 1);
		image->calls->entries = g_hash_table_new(hash_entry, same_entry);
		image->calls->threads =
			g_hash_table_new_full(g_int_hash, g_int_equal, g_free, NULL);
	}
	return image->calls;
}

void mc_calls_free(struct mc_call_state *calls)
{
	g_hash_table_unref(calls->entries);
	g_hash_table_unref(calls->threads);
	mc_live_clear(&calls->live[0]);
	mc_live_clear(&calls->live[1]);
	g_free(calls);
}

static struct mc_aggregator_thread *thread_of(struct mc_call_state *calls, int32_t tid)
{
	struct mc_aggregator_thread *thread = calls->recent_thread;

	if (!thread || thread->tid != tid)
		thread = g_hash_table_lookup(calls->threads, &tid);
	if (!thread) {
		thread = g_new0(struct mc_aggregator_thread, 1);
		thread->tid = tid;
		g_hash_table_add(calls->threads, thread);
	}
	calls->recent_thread = thread;
	return thread;
}

static bool same_text(const char *interned, const char *text)
{
	return interned ? !strcmp(interned, text) : !*text;
}

static struct mc_entry *entry_of(struct mc_aggregator *aggregator,
				 struct mc_aggregator_image *image,
				 const struct mc_aggregator_call *call)
{
	struct mc_raw_stack *stack = mc_image_stack(image, &call->stack);
	GHashTable *entries = state_of(image)->entries;
	struct mc_entry *entry = stack->recent;

	if (!entry || entry->tid != call->tid || entry->kind != call->kind ||
	    !same_text(entry->op, call->op) || !same_text(entry->scope, call->scope)) {
		struct mc_entry key = { .stack = stack, .tid = call->tid, .kind = call->kind };

		key.op = mc_profile_string(aggregator->profile, call->op);
		key.scope = mc_profile_string(aggregator->profile, call->scope);
		entry = g_hash_table_lookup(entries, &key);
		if (!entry) {
			key.thread = mc_profile_string(aggregator->profile, call->thread);
			entry = mc_image_add_entry(image, &key);
			g_hash_table_add(entries, entry);
		}
		stack->recent = entry;
	}
	return entry;
}

bool mc_claim_missed_calls(const struct mc_claim *claim)
{
	return claim->skipped.set && (claim->skipped.first_ns < claim->counted.first_ns - TWIN_NS ||
				      claim->skipped.last_ns > claim->counted.last_ns + TWIN_NS);
}

void mc_warn_of_missed_calls(struct mc_profile *profile)
{
	mc_profile_warn(profile, "overlapping-sessions", true,
			"Two sessions recorded one process's calls over different spans. So that "
			"none counts twice, some are left out: report on each session alone.");
}

/* Whether the call counts: it is in time, and not another session's copy of one that does. */
static bool admit(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
		  enum memcaller_kind kind)
{
	const struct mc_moment *now = &aggregator->now;
	struct mc_claim *claim;

	mc_image_unsettle(aggregator, image);
	if (G_UNLIKELY(!image->claims))
		image->claims = g_new0(struct mc_claim, MEMCALLER_KIND_IO + 1);
	claim = &image->claims[kind];
	if (G_UNLIKELY(claim->counted.set && claim->session != now->session)) {
		if (claim->trace == aggregator->trace ||
		    now->ns <= claim->counted.last_ns + TWIN_NS) {
			mc_span_cover(&claim->skipped, now->ns);
			return false;
		}
		/* A later session takes over, and what was skipped just before may be its alone. */
		if (claim->skipped.set)
			mc_warn_of_missed_calls(aggregator->settled);
	}
	claim->session = now->session;
	claim->trace = aggregator->trace;
	mc_span_cover(&claim->counted, now->ns);
	image->calls_seen++;
	return !mc_after_window(aggregator);
}

/* An entry's share is copied lazily: just before its first change after a peak, or at the end. */
void mc_calls_settle_peak(const struct mc_call_state *calls, struct mc_entry *entry)
{
	if (entry->stamp != calls->peak_number) {
		entry->stamp = calls->peak_number;
		entry->metrics[MC_METRIC_PEAK_BYTES] = entry->metrics[MC_METRIC_LIVE_BYTES];
	}
}

static void change_live(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
			const struct mc_live_block *block, int sign)
{
	struct mc_entry *entry = image->entries->pdata[block->owner];
	struct mc_call_state *calls = image->calls;
	struct mc_bucket *bucket = mc_aggregator_bucket(aggregator);
	uint64_t change = block->size * sign;

	mc_calls_settle_peak(calls, entry);
	entry->metrics[MC_METRIC_LIVE_BYTES] += change;
	entry->metrics[MC_METRIC_LIVE_BLOCKS] += sign;
	bucket->heap_change += change;
	image->heap_bytes += change;
	calls->live_bytes += change;
	if (calls->live_bytes > calls->peak_bytes) {
		image->peak_bytes += calls->live_bytes - calls->peak_bytes;
		calls->peak_bytes = calls->live_bytes;
		calls->peak_number++;
	}
}

static void record_block(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
			 struct mc_entry *entry, uint64_t address, uint64_t size)
{
	struct memcaller_block block = { image->id, 0, aggregator->now.clock_ns, address, size };

	if (aggregator->keep_blocks)
		mc_blocks_record(image, &(struct mc_block_record){ block, entry });
}

static void make_live(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
		      bool pool, const struct mc_live_block *block)
{
	struct mc_live_table *table = &image->calls->live[pool];
	struct mc_live_block stale;

	/* The trace may lack a free, but one address is one block. */
	if (mc_live_take(table, block->address, &stale))
		change_live(aggregator, image, &stale, -1);
	mc_live_put(table, block);
	change_live(aggregator, image, block, 1);
	record_block(aggregator, image, image->entries->pdata[block->owner], block->address,
		     block->size);
}

/* Whether the call enlarged a block that was already growing. */
static bool regrows(struct mc_aggregator_thread *thread, const struct mc_entry *entry,
		    const struct mc_aggregator_call *call)
{
	const struct mc_live_block *old = &thread->freed;
	bool goes_on =
		thread->growing.address == old->address && thread->growing.owner == old->owner;

	if (!call->source || call->source != old->address || call->size <= old->size)
		return false;
	thread->growth_steps = goes_on ? thread->growth_steps + 1 : 1;
	thread->growing = (struct mc_live_block){ call->address, call->size, entry->index };
	return old->owner == entry->index || thread->growth_steps > MEMCALLER_GROWTH_STEPS;
}

static void allocate(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
		     struct mc_entry *entry, const struct mc_aggregator_call *call)
{
	struct mc_aggregator_thread *thread = thread_of(image->calls, call->tid);
	bool pool = call->flags & MEMCALLER_CALL_POOL;

	if (!(call->flags & MEMCALLER_CALL_FAILED) && call->address) {
		if (regrows(thread, entry, call) && !mc_before_window(aggregator))
			entry->metrics[MC_METRIC_REPEATS]++;
		make_live(aggregator, image, pool,
			  &(struct mc_live_block){ call->address, call->size, entry->index });
		thread->latest = call->address;
		thread->latest_in_pool = pool;
	} else if (call->flags & MEMCALLER_CALL_FAILED && call->source &&
		   call->source == thread->freed.address) {
		struct mc_entry *owner = image->entries->pdata[thread->freed.owner];

		make_live(aggregator, image, pool, &thread->freed);
		owner->metrics[MC_METRIC_TEMPORARY] -= thread->freed_was_temporary;
		if (thread->freed_was_temporary)
			thread->latest = call->source;
	}
	thread->freed.address = 0;
}

static void count(struct mc_aggregator *aggregator, struct mc_entry *entry,
		  const struct mc_aggregator_call *call)
{
	struct mc_bucket *bucket = mc_aggregator_bucket(aggregator);
	uint64_t *metrics = entry->metrics;

	bucket->calls[call->kind]++;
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
	mc_histogram_add(&entry->sizes, memcaller_size_bucket(call->size), 1);
}

void mc_aggregator_call(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
			const struct mc_aggregator_call *call)
{
	struct mc_entry *entry;

	if (!admit(aggregator, image, call->kind))
		return;
	entry = entry_of(aggregator, image, call);
	if (!mc_before_window(aggregator))
		count(aggregator, entry, call);
	if (call->kind == MEMCALLER_KIND_HEAP && call->no_frees)
		image->no_frees = true;
	else if (call->kind == MEMCALLER_KIND_HEAP)
		allocate(aggregator, image, entry, call);
	if (call->kind != MEMCALLER_KIND_MAP || call->flags & MEMCALLER_CALL_FAILED)
		return;
	if (!strcmp(call->op, "mremap"))
		record_block(aggregator, image, NULL, call->source, 0);
	if (!strcmp(call->op, "mmap") || !strcmp(call->op, "mremap"))
		record_block(aggregator, image, entry, call->address, call->size);
	else if (!strcmp(call->op, "munmap"))
		record_block(aggregator, image, NULL, call->address, call->size);
}

void mc_aggregator_release(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
			   const struct mc_aggregator_call *call)
{
	bool pool = call->flags & MEMCALLER_CALL_POOL;
	struct mc_aggregator_thread *thread;
	struct mc_entry *owner;

	if (!admit(aggregator, image, MEMCALLER_KIND_HEAP) || !call->address)
		return;
	thread = thread_of(state_of(image), call->tid);
	thread->freed.address = 0;
	if (!mc_live_take(&image->calls->live[pool], call->address, &thread->freed))
		return;
	owner = image->entries->pdata[thread->freed.owner];
	thread->freed_was_temporary = owner->tid == call->tid && thread->latest == call->address &&
				      thread->latest_in_pool == pool &&
				      !mc_before_window(aggregator);
	if (thread->freed_was_temporary) {
		owner->metrics[MC_METRIC_TEMPORARY]++;
		thread->latest = 0;
	}
	change_live(aggregator, image, &thread->freed, -1);
	record_block(aggregator, image, NULL, call->address, thread->freed.size);
}
