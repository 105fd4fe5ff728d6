/* SPDX-License-Identifier: MIT */
#include "runtime/heap.h"

#include "runtime/clock.h"
#include "runtime/sampling.h"

/* Where a stack can't be walked: no allocator's own frames are larger. */
#define NESTING_BYTES 4096

static void change_block(struct mc_thread_ctx *ctx, struct mc_heap_block block, int sign)
{
	struct mc_weight weight = { .blocks = 1, .bytes = block.size };
	struct mc_live_counts *live;

	if (block.row == MC_ROW_SELECTED)
		return;
	if (mc_process.settings.sample_bytes)
		mc_sample_weigh(block.size, &weight);
	if (mc_writer_owns(&ctx->writer, block.row))
		live = &((struct mc_row_counters *)mc_record_at(block.row))->live;
	else
		live = mc_releases_of(ctx, block.row);
	if (live)
		mc_live_change(ctx, live, sign * (int64_t)weight.bytes,
			       sign * (int64_t)weight.blocks);
	mc_peak_flush(ctx);
}

MC_INLINE bool add_block(struct mc_thread_ctx *ctx, uintptr_t address, bool pool,
			 struct mc_heap_block block)
{
	struct mc_stale_blocks stale;
	bool kept = mc_blocks_add(ctx, address, pool, block, &stale);

	if (unlikely(stale.in_shadow.row))
		change_block(ctx, stale.in_shadow, -1);
	if (unlikely(stale.in_table.row))
		change_block(ctx, stale.in_table, -1);
	if (unlikely(!kept))
		mc_image_warn(MC_WARNING_BLOCK_MISSED);
	return kept;
}

void mc_heap_track(struct mc_thread_ctx *ctx, uintptr_t address, bool pool,
		   struct mc_heap_block block)
{
	if (add_block(ctx, address, pool, block)) {
		change_block(ctx, block, 1);
		mc_peak_check(ctx);
	}
}

void mc_heap_count_slowly(struct mc_thread_ctx *ctx, struct mc_row_counters *row, enum mc_op op,
			  uintptr_t address, size_t size)
{
	if (row)
		mc_row_add(row, size);
	else if (likely(ctx))
		row = mc_row_count(ctx, op, size);
	if (likely(row)) {
		if (add_block(ctx, address, false, (struct mc_heap_block){ size, mc_ref_of(row) }))
			mc_heap_grow(ctx, row, size);
	} else {
		mc_shm_overflow(op, 1, size);
	}
	if (likely(ctx))
		mc_thread_ctx_leave(ctx);
}

static void count_temporary(struct mc_thread_ctx *ctx, uintptr_t address,
			    struct mc_heap_block block, int sign)
{
	struct mc_weight weight = { .blocks = 1 };
	struct mc_row_counters *row = mc_record_at(block.row);

	if (address != mc_self.latest_block || !mc_writer_owns(&ctx->writer, block.row))
		return;
	if (mc_process.settings.sample_bytes)
		mc_sample_weigh(block.size, &weight);
	mc_counters_changing(&row->live.sequence);
	row->temporary += sign * (int64_t)weight.blocks;
	mc_counters_changed(&row->live.sequence);
}

void mc_heap_restore(struct mc_thread_ctx *ctx, uintptr_t address, struct mc_heap_block block)
{
	mc_heap_track(ctx, address, false, block);
	if (block.row == MC_ROW_SELECTED)
		return;
	count_temporary(ctx, address, block, -1);
	if (block.size >= mc_process.history_size)
		mc_history_add(&(struct mc_history_entry){ .type = MC_HISTORY_ALLOCATED,
							   .time_ns = mc_now(),
							   .address = address,
							   .size = block.size,
							   .row = block.row });
}

static MC_COLD void retire_slowly(struct mc_thread_ctx *ctx, uintptr_t address,
				  struct mc_heap_block block)
{
	change_block(ctx, block, -1);
	count_temporary(ctx, address, block, 1);
	if (block.size >= mc_process.history_size)
		mc_history_add(&(struct mc_history_entry){ .type = MC_HISTORY_FREED,
							   .time_ns = mc_now(),
							   .address = address,
							   .size = block.size });
}

struct mc_heap_block mc_heap_release(struct mc_block_table *region, uintptr_t address, bool pool,
				     uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	struct mc_thread_ctx *ctx = mc_self.ctx;
	struct mc_heap_block block = { 0 };

	if (unlikely(!mc_thread_ctx_try_enter(ctx, pc, sp, fp))) {
		ctx = mc_thread_ctx_enter_slowly(pc, sp, fp);
		if (!ctx)
			return block;
		/* If that was the first sign of a fork, the region was the parent's. */
		region = mc_blocks_near(address);
	}
	if (likely(region))
		block = mc_blocks_remove(ctx, region, address, pool);

	if (unlikely(block.row <= MC_ROW_SELECTED)) {
		/* Inherited, from before we started, or in no row. */
	} else if (unlikely(mc_process.settings.sample_bytes ||
			    block.size >= mc_process.history_size)) {
		retire_slowly(ctx, address, block);
	} else if (mc_writer_owns(&ctx->writer, block.row)) {
		mc_heap_retire_own(ctx, address, block);
		if (unlikely(ctx->unflushed_bytes < -MC_FLUSH_BYTES))
			mc_peak_flush(ctx);
	} else {
		change_block(ctx, block, -1);
	}
	mc_thread_ctx_leave(ctx);
	return block;
}

static MC_COLD bool is_nested_by_walking(uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	struct mc_own_time own = mc_own_time_begin();
	struct mc_thread_ctx *ctx = mc_thread_ctx_enter(pc, sp, fp);
	enum mc_ancestry ancestry = MC_ANCESTOR_UNKNOWN;

	if (sp == mc_self.allocating_sp && pc == mc_self.allocating_pc)
		ancestry = MC_ANCESTOR_GONE;
	else if (ctx)
		ancestry = mc_walk_find(ctx->walker, &ctx->frame, mc_self.allocating_pc,
					mc_self.allocating_sp);
	if (ctx)
		mc_thread_ctx_leave(ctx);
	mc_own_time_end(own);
	if (ancestry == MC_ANCESTOR_UNKNOWN && mc_self.allocating_sp - sp - 1 < NESTING_BYTES)
		return true;
	/* An allocator that was left by longjmp mustn't slow every later call. */
	if (ancestry == MC_ANCESTOR_GONE || ancestry == MC_ANCESTOR_UNKNOWN)
		mc_self.allocating_sp = 0;
	return ancestry == MC_ANCESTOR_CALLED;
}

bool mc_heap_is_nested(uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	/* An allocator's own call comes from the same place, at the same distance, each time. */
	uintptr_t nesting = pc + (mc_self.allocating_sp - sp) * (uintptr_t)MC_GOLDEN_RATIO;
	unsigned int slot = mc_mix(0, nesting) % MC_KNOWN_NESTINGS;

	mc_heap_escape_loader(pc);
	if (mc_self.ctx && mc_self.ctx->known_nestings[slot] == nesting)
		return true;
	if (!is_nested_by_walking(pc, sp, fp))
		return false;
	if (mc_self.ctx)
		mc_self.ctx->known_nestings[slot] = nesting;
	return true;
}
