/* SPDX-License-Identifier: MIT */
/*
 * A stack is found in one of three ways, each slower and more general than the one before: by its
 * layout, by following the path and looking up its fingerprint, or by a walk in full.
 */
#include "runtime/rows.h"

#include <errno.h>
#include <string.h>

#include "runtime/clock.h"
#include "runtime/sampling.h"

/* A stack earns a full row, and then a layout, with a call for so many stacks of its thread. */
#define STACKS_PER_CALL 128

/* An entry's state is its small row's calls, or from FULL up, the walking done for a full row. */
#define FULL (MC_SMALL_ROW_CALLS + 1)
#define FRAMES_PER_STATE 8

#define COUNTERS_BYTES 2048

#define MANY_STACKS 2048
#define MOST_FAILED_SEARCHES 2
#define RETRY_PERIOD 64

static const struct mc_path_frame *innermost(const struct mc_thread_ctx *ctx)
{
	return &ctx->path.frames[ctx->path.top];
}

/* How many outer frames the path shares with the latest row, if this one is in the same chunk. */
static unsigned int shared_frames(const struct mc_thread_ctx *ctx, unsigned int depth)
{
	const struct mc_path_frame *outermost = innermost(ctx) + depth - 1;
	const struct mc_stored_stack *stored = &ctx->stored;
	unsigned int shared = 0;

	if (stored->chunk != ctx->definitions.chunk ||
	    stored->generation != innermost(ctx)->generation)
		return 0;
	while (shared < depth && shared < stored->depth &&
	       stored->frames[shared] == (outermost - shared)->pc)
		shared++;
	return shared;
}

static uint32_t take_counters(struct mc_thread_ctx *ctx, size_t size)
{
	uint32_t lines = size / MC_LINE, left = ctx->spare_lines;

	/* If a signal handler jumps out of this, the rest is wasted and never shared. */
	ctx->spare_lines = 0;
	mc_signal_barrier();
	if (left < lines) {
		struct mc_record *record =
			mc_record_begin(&ctx->writer, MC_RECORD_COUNTERS, COUNTERS_BYTES);

		if (!record)
			return 0;
		mc_record_publish(&ctx->writer, record, COUNTERS_BYTES);
		ctx->spare_counters = mc_ref_of(record) + 1;
		left = COUNTERS_BYTES / MC_LINE - 1;
	}
	ctx->spare_counters += lines;
	mc_signal_barrier();
	ctx->spare_lines = left - lines;
	return ctx->spare_counters - lines;
}

static uint32_t create_row(struct mc_thread_ctx *ctx, bool small, uint32_t tag)
{
	unsigned int depth = ctx->path.max_depth - ctx->path.top,
		     shared = shared_frames(ctx, depth);
	const char *scope = mc_scope_name(tag);
	size_t scope_size = *scope ? strlen(scope) + 1 : 0,
	       size = sizeof(struct mc_row_record) + scope_size;
	struct mc_row_record *row;
	uint32_t counters;

	if (size + (depth - shared) * sizeof(uintptr_t) > ctx->definitions.room)
		shared = 0;
	size += (depth - shared) * sizeof(uintptr_t);
	row = mc_record_begin(&ctx->definitions, MC_RECORD_ROW, size);
	counters = row ? take_counters(ctx, small ? MC_LINE : sizeof(struct mc_row_counters)) : 0;
	if (!counters)
		return 0;
	row->fixed = (struct mc_row_key){ .counters = counters,
					  .thread = ctx->record ? mc_ref_of(ctx->record) : 0,
					  .generation = innermost(ctx)->generation,
					  .shared = shared,
					  .count = depth - shared,
					  .op = tag & MC_TAG_OP_MASK,
					  .end = ctx->path.end,
					  .small = small,
					  .estimated = mc_is_sampled(tag & MC_TAG_OP_MASK),
					  .scoped = !!scope_size };
	if (scope_size)
		mc_copy_text((char *)&row->frames[depth - shared], scope, scope_size);

	/* If a signal handler jumps out of this, the next row is stored whole. */
	ctx->stored.depth = 0;
	mc_signal_barrier();
	for (unsigned int i = shared; i < depth; i++)
		row->frames[i - shared] = ctx->stored.frames[i] = innermost(ctx)[depth - 1 - i].pc;
	mc_record_publish(&ctx->definitions, &row->header, size);
	ctx->stored.generation = innermost(ctx)->generation;
	ctx->stored.chunk = ctx->definitions.chunk;
	mc_signal_barrier();
	ctx->stored.depth = depth;
	return counters;
}

static MC_NOINLINE bool give_row(struct mc_thread_ctx *ctx, struct mc_hash_entry *entry,
				 uint32_t tag, bool full)
{
	uint32_t ref = create_row(ctx, !full, tag);
	uint32_t stacks = ctx->rows.count;

	if (ref) {
		/* If a signal handler jumps out of this, the row's size isn't mistaken. */
		entry->value = 0;
		mc_signal_barrier();
		entry->state = full ? FULL : 0;
		mc_signal_barrier();
		entry->value = ref;
	}
	if (stacks > 1 && !(stacks & (stacks - 1)))
		mc_thread_ctx_read_name(ctx);
	if (stacks == MANY_STACKS)
		mc_walker_enlarge(ctx->walker, mc_map_private);
	return ref;
}

static MC_NOINLINE void walk_in_full(struct mc_thread_ctx *ctx)
{
	struct mc_own_time own = mc_own_time_begin();

	mc_thread_ctx_walk(ctx);
	mc_own_time_end(own);
}

/* For assertions: a walk in full is the oracle of the path. */
static bool path_is_right(struct mc_thread_ctx *ctx)
{
	const struct mc_walk *walk = &ctx->walk;
	unsigned int same = 0;

	walk_in_full(ctx);
	while (same < walk->depth && walk->frames[same] == innermost(ctx)[same].pc)
		same++;
	return same == walk->depth && same == ctx->path.max_depth - ctx->path.top &&
	       walk->end == ctx->path.end && walk->generation == innermost(ctx)->generation;
}

static unsigned int follow(struct mc_thread_ctx *ctx)
{
	return mc_process.slow_walk ? 0 : mc_path_follow(&ctx->path, ctx->walker, &ctx->frame);
}

static struct mc_layout *search_layouts(struct mc_thread_ctx *ctx, uint32_t tag)
{
	return mc_layout_find(&ctx->layouts, ctx->frame.pc, ctx->frame.sp, tag);
}

static MC_NOINLINE void add_layout(struct mc_thread_ctx *ctx, uint32_t tag, void *row, bool walked)
{
	if (!walked && search_layouts(ctx, tag))
		return;
	if (!walked)
		walk_in_full(ctx);
	mc_thread_ctx_remember(ctx, tag, row);
}

/* "walked" is the frames that the path took to update, or 0 for a walk in full. */
static struct mc_row_counters *row_of_path(struct mc_thread_ctx *ctx, uint32_t tag,
					   unsigned int walked, bool *small)
{
	const struct mc_path_frame *frame = innermost(ctx);
	uint64_t rest = (uint64_t)frame->generation << 32 | (uint64_t)ctx->path.end << 29 | tag;
	struct mc_hash_entry *previous = ctx->rows.latest;
	struct mc_hash_entry *entry = mc_hash_table_enter(
		&ctx->rows, &ctx->pool, mc_fingerprint_add(frame->fingerprint, rest));
	unsigned int enough = walked ? ctx->rows.count / STACKS_PER_CALL : 0, state;

	if (!entry)
		return NULL;
	/* The program will run for a while, which is time enough to fetch the likely next row. */
	__builtin_prefetch(mc_record_at(entry->successors_value), 1);
	mc_path_prefetch(ctx->walker, entry->successors_hint);
	if (previous) {
		previous->successors_value = entry->value;
		previous->successors_hint = ctx->path.rules;
	}
	if (enough >= FULL)
		enough = FULL - 1;
	*small = *small && entry->state < enough;
	if ((!entry->value || (!*small && entry->state < FULL)) &&
	    !give_row(ctx, entry, tag, !*small))
		return NULL;
	state = entry->state + 1 + (*small ? 0 : walked / FRAMES_PER_STATE);
	if (state > FULL + enough) {
		add_layout(ctx, tag, mc_record_at(entry->value), !walked);
		state = FULL;
	}
	entry->state = state;
	return mc_record_at(entry->value);
}

static struct mc_row_counters *find_by_walking(struct mc_thread_ctx *ctx, uint32_t tag, bool *small)
{
	unsigned int walked = follow(ctx);
	struct mc_layout *layout = walked ? NULL : search_layouts(ctx, tag);

	if (layout) {
		*small = false;
		return layout->value;
	}
	if (unlikely(!walked)) {
		/* Most often, all that the path lacked is a rule that this walk learns. */
		walk_in_full(ctx);
		walked = follow(ctx);
		if (!walked)
			mc_path_set(&ctx->path, &ctx->walk);
	}
	mc_assert(!walked || path_is_right(ctx));
	return row_of_path(ctx, tag, walked, small);
}

/* The row may be small only if *small is set, and *small then says whether it is. */
static inline struct mc_row_counters *find(struct mc_thread_ctx *ctx, enum mc_op op, bool *small)
{
	uint32_t tag = mc_tag(op);
	struct mc_row_counters *row;
	int saved_errno;

	/* Where most stacks have no layout, a search for one is tried only now and then. */
	if (ctx->failed_searches < MOST_FAILED_SEARCHES ||
	    ctx->failed_searches % RETRY_PERIOD == 0) {
		struct mc_layout *layout = search_layouts(ctx, tag);

		if (layout) {
			ctx->failed_searches = 0;
			*small = false;
			return layout->value;
		}
	}
	ctx->failed_searches += ctx->rows.count >= MANY_STACKS;
	saved_errno = errno;
	row = find_by_walking(ctx, tag, small);
	errno = saved_errno;
	return row;
}

struct mc_row_counters *mc_row_find(struct mc_thread_ctx *ctx, enum mc_op op)
{
	return find(ctx, op, &(bool){ false });
}

struct mc_row_counters *mc_row_count(struct mc_thread_ctx *ctx, enum mc_op op, size_t size)
{
	unsigned int bucket = memcaller_size_bucket(size);
	/* Growth by realloc is told by the identity of its row. */
	bool small =
		bucket < MC_SMALL_ROW_BUCKETS && op != MC_OP_realloc && op != MC_OP_reallocarray;
	struct mc_row_counters *row = find(ctx, op, &small);

	if (!row)
		return NULL;
	if (!small) {
		mc_row_add(row, size);
		return row;
	}
	mc_assert(row->small_sizes[bucket] < UINT8_MAX);
	mc_counters_changing(&row->live.sequence);
	row->small_sizes[bucket]++;
	mc_signal_barrier();
	row->bytes += size;
	mc_counters_changed(&row->live.sequence);
	return row;
}

static struct mc_live_counts *find_releases(struct mc_thread_ctx *ctx, uint32_t row)
{
	int saved_errno = errno;
	struct mc_hash_entry *entry = mc_hash_table_enter(
		&ctx->releases, &ctx->pool, mc_fingerprint_add((struct mc_fingerprint){ 0 }, row));
	struct mc_releases *releases = entry && entry->value ? mc_record_at(entry->value) : NULL;

	if (entry && !releases &&
	    (releases = mc_record_begin(&ctx->writer, MC_RECORD_RELEASES, sizeof(*releases)))) {
		releases->fixed.row = row;
		mc_record_publish(&ctx->writer, &releases->header, sizeof(*releases));
		entry->value = mc_ref_of(releases);
	}
	errno = saved_errno;
	return releases ? &releases->live : NULL;
}

struct mc_live_counts *mc_releases_of(struct mc_thread_ctx *ctx, uint32_t row)
{
	struct mc_recent_releases *recent = mc_recent_releases(ctx, row);
	struct mc_live_counts *live = find_releases(ctx, row);

	/* In this order, a longjmp from a signal handler leaves no row with another's counts. */
	recent->row = 0;
	mc_signal_barrier();
	recent->live = live;
	mc_signal_barrier();
	recent->row = live ? row : 0;
	return live;
}
