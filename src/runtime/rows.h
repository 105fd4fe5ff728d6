/* SPDX-License-Identifier: MIT */
/* A context's rows: one for each op, scope and stack. */
#ifndef MC_RUNTIME_ROWS_H
#define MC_RUNTIME_ROWS_H

#include "runtime/state.h"
#include "runtime/thread-ctx.h"

/* Named scopes. A tag holds a scope's number above an op, and is the key of a row or a layout. */
#define MC_TAG_OP_MASK 0xff
#define MC_TAG_SCOPE_SHIFT 8
/* Tags the layouts that lead to a bare stack, for an event, and not to a row. */
#define MC_TAG_STACK UINT32_MAX

MC_INLINE uint32_t mc_tag(enum mc_op op)
{
	return mc_self.scope_tag | op;
}

void mc_scope_begin(const char *name);
void mc_scope_end(void);

/* Empty for no scope. */
const char *mc_scope_name(uint32_t tag);

/* The full row for the stack that entered the context, or NULL if there is no room. */
struct mc_row_counters *mc_row_find(struct mc_thread_ctx *ctx, enum mc_op op);

/* Counts an untimed call for that stack, and returns the row that took it, which may be small. */
struct mc_row_counters *mc_row_count(struct mc_thread_ctx *ctx, enum mc_op op, size_t size);

/* The full row if it can be had without a call, and otherwise NULL. */
MC_INLINE struct mc_row_counters *mc_row_recall(struct mc_thread_ctx *ctx, uintptr_t pc,
						uintptr_t sp, enum mc_op op)
{
	struct mc_layout *layout = mc_layout_recall(&ctx->layouts, pc, sp, mc_tag(op));

	if (likely(layout) && !layout->value)
		__builtin_unreachable();
	return likely(layout) ? layout->value : NULL;
}

MC_INLINE void mc_row_add(struct mc_row_counters *row, uint64_t size)
{
	mc_counters_changing(&row->live.sequence);
	row->calls++;
	row->details.sizes[memcaller_size_bucket(size)]++;
	row->bytes += size;
	mc_counters_changed(&row->live.sequence);
}

/* Counts an exact, untimed call if that takes no call, which is nearly always. */
MC_INLINE bool mc_count_quickly(enum mc_op op, size_t size, uintptr_t pc, uintptr_t sp,
				uintptr_t fp)
{
	struct mc_thread_ctx *ctx = mc_self.ctx;
	struct mc_row_counters *row;

	if (!mc_thread_ctx_try_enter(ctx, pc, sp, fp))
		return false;
	row = mc_row_recall(ctx, pc, sp, op);
	if (likely(row))
		mc_row_add(row, size);
	mc_thread_ctx_leave(ctx);
	return row;
}

/* Where this context counts what it frees of another context's row, or NULL. */
struct mc_live_counts *mc_releases_of(struct mc_thread_ctx *ctx, uint32_t row);

/* The place in which that answer is kept, for a while. */
MC_INLINE struct mc_recent_releases *mc_recent_releases(struct mc_thread_ctx *ctx, uint32_t row)
{
	return &ctx->recent_releases[row * (uint32_t)(MC_GOLDEN_RATIO >> 32) >>
				     (32 - MC_RECENT_RELEASES_BITS)];
}

#endif /* MC_RUNTIME_ROWS_H */
