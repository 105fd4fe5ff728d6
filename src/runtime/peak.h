/* SPDX-License-Identifier: MIT */
/*
 * Live bytes and the peak.
 *
 * Each context keeps its own part of the heap's size, and shares it once it passes 32 KiB. So
 * one thread always knows the exact size, and several know it to within that much for each other
 * context. A new peak raises an epoch, and rows save their share of it lazily: see mc_live_counts.
 */
#ifndef MC_RUNTIME_PEAK_H
#define MC_RUNTIME_PEAK_H

#include "runtime/thread-ctx.h"

#define MC_FLUSH_BYTES 32768

struct mc_peak {
	_Alignas(MC_LINE) intptr_t size;
	intptr_t to_beat;
	uint32_t epoch;
	uint32_t contexts; /* that have raised the peak or shared a size */
};

extern struct mc_peak mc_peak MC_HIDDEN;

void mc_peak_reset(void);

/* Shares the context's part of the size, if that is due. */
void mc_peak_flush(struct mc_thread_ctx *ctx);

/* The same, and notes a new peak. */
void mc_peak_check(struct mc_thread_ctx *ctx);

MC_INLINE intptr_t mc_heap_size(const struct mc_thread_ctx *ctx)
{
	return mc_load(&mc_peak.size) + ctx->unflushed_bytes;
}

MC_INLINE bool mc_peak_needs_check(const struct mc_thread_ctx *ctx)
{
	return ctx->unflushed_bytes > MC_FLUSH_BYTES ||
	       mc_heap_size(ctx) > mc_load(&mc_peak.to_beat);
}

MC_INLINE void mc_live_change(struct mc_thread_ctx *ctx, struct mc_live_counts *live, int64_t bytes,
			      int64_t blocks)
{
	uint32_t epoch = mc_load(&mc_peak.epoch);

	mc_assert(ctx->frame.sp && mc_writer_owns(&ctx->writer, mc_ref_of(live)));
	mc_counters_changing(&live->sequence);
	if (live->epoch != epoch) {
		live->peak_bytes = live->live_bytes;
		live->epoch = epoch;
	}
	live->live_bytes += bytes;
	live->live_blocks += blocks;
	mc_counters_changed(&live->sequence);
	ctx->unflushed_bytes += bytes;
}

#endif /* MC_RUNTIME_PEAK_H */
