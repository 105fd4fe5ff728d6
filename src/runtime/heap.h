/* SPDX-License-Identifier: MIT */
/* Counts allocations, and follows each block until it is freed. */
#ifndef MC_RUNTIME_HEAP_H
#define MC_RUNTIME_HEAP_H

#include "runtime/blocks.h"
#include "runtime/call.h"
#include "runtime/peak.h"
#include "runtime/rows.h"

/* In place of a row, for a block that is followed only since a session's filter selected it. */
#define MC_ROW_SELECTED 1

/* Makes a block live, for a row of any context. */
void mc_heap_track(struct mc_thread_ctx *ctx, uintptr_t address, bool pool,
		   struct mc_heap_block block);

/* Takes back the release of a block that realloc then failed to resize. */
void mc_heap_restore(struct mc_thread_ctx *ctx, uintptr_t address, struct mc_heap_block block);

/* Retires a block, if it is known, and returns it. */
struct mc_heap_block mc_heap_release(struct mc_block_table *region, uintptr_t address, bool pool,
				     uintptr_t pc, uintptr_t sp, uintptr_t fp);

/*
 * While an allocator is running, says whether this call is its own doing, such as operator new's
 * malloc. It isn't if a signal handler made it, or if the allocator was left by longjmp.
 */
bool mc_heap_is_nested(uintptr_t pc, uintptr_t sp, uintptr_t fp);

/* Leaves the loader, if it asks for memory while that is ruled out: see tls_needs_no_memory(). */
static inline void mc_heap_escape_loader(uintptr_t pc)
{
	if (unlikely(mc_self.tls_escape) && mc_range_has(&mc_loader, pc))
		_longjmp(*mc_self.tls_escape, 1);
}

/* Takes an entered context, and leaves it. Either the context or the row may be NULL. */
void mc_heap_count_slowly(struct mc_thread_ctx *ctx, struct mc_row_counters *row, enum mc_op op,
			  uintptr_t address, size_t size);

MC_INLINE void mc_heap_grow(struct mc_thread_ctx *ctx, struct mc_row_counters *row, size_t size)
{
	mc_live_change(ctx, &row->live, size, 1);
	if (unlikely(mc_peak_needs_check(ctx)))
		mc_peak_check(ctx);
}

/* Counts an exact, untimed and successful allocation. */
MC_INLINE void mc_heap_count(enum mc_op op, uintptr_t address, size_t size, uintptr_t pc,
			     uintptr_t sp, uintptr_t fp)
{
	struct mc_thread_ctx *ctx = mc_thread_ctx_enter(pc, sp, fp);
	uint32_t *word = mc_shadow_word(mc_block_table_of(address), address);
	struct mc_heap_block block = { .size = size };
	struct mc_row_counters *row;

	/* It is seldom cached, and can arrive while the stack is checked. */
	__builtin_prefetch(word, 1);
	row = likely(ctx) ? mc_row_recall(ctx, pc, sp, op) : NULL;
	block.row = mc_ref_of(row);
	if (unlikely(!row || !word || !mc_shadow_fits(address, block) || mc_load(word))) {
		mc_heap_count_slowly(ctx, row, op, address, size);
		return;
	}
	mc_store(word, mc_shadow_encode(address, block));
	mc_row_add(row, size);
	mc_heap_grow(ctx, row, size);
	mc_thread_ctx_leave(ctx);
}

MC_INLINE void mc_heap_retire_own(struct mc_thread_ctx *ctx, uintptr_t address,
				  struct mc_heap_block block)
{
	struct mc_row_counters *row = mc_record_at(block.row);

	mc_assert(mc_writer_owns(&ctx->writer, block.row));
	mc_counters_changing(&row->live.sequence);
	row->temporary += address == mc_self.latest_block;
	mc_counters_changed(&row->live.sequence);
	mc_live_change(ctx, &row->live, -(int64_t)block.size, -1);
}

/* Retires a block and returns it, if it is in a shadow and that takes no call. */
MC_INLINE struct mc_heap_block mc_heap_release_quickly(uintptr_t address, uintptr_t pc,
						       uintptr_t sp)
{
	uint32_t *word = mc_shadow_word(mc_block_table_of(address), address);
	uint32_t found = likely(word) ? mc_load(word) : 0;
	struct mc_heap_block block = mc_shadow_decode(found);
	struct mc_thread_ctx *ctx = mc_self.ctx;

	if (unlikely(!mc_shadow_holds(found, address) || !ctx ||
		     ctx->unflushed_bytes - (intptr_t)block.size < -MC_FLUSH_BYTES ||
		     !mc_thread_ctx_try_enter(ctx, pc, sp, 0)))
		return (struct mc_heap_block){ 0 };
	if (!block.row)
		__builtin_unreachable();

	if (likely(mc_writer_owns(&ctx->writer, block.row))) {
		mc_store(word, 0);
		mc_heap_retire_own(ctx, address, block);
	} else if (mc_recent_releases(ctx, block.row)->row == block.row) {
		mc_store(word, 0);
		mc_live_change(ctx, mc_recent_releases(ctx, block.row)->live, -(int64_t)block.size,
			       -1);
	} else {
		block = (struct mc_heap_block){ 0 };
	}
	mc_thread_ctx_leave(ctx);
	return block;
}

#endif /* MC_RUNTIME_HEAP_H */
