/* SPDX-License-Identifier: MIT */
#include "runtime/peak.h"

#include <sys/single_threaded.h>

/* With several threads a new peak must be this much higher, or they would fight over it. */
#define PEAK_STEP_SHIFT 10

struct mc_peak mc_peak;

void mc_peak_reset(void)
{
	mc_peak.size = mc_peak.to_beat = 0;
	mc_peak.epoch = mc_peak.contexts = 0;
}

static void join(struct mc_thread_ctx *ctx)
{
	if (unlikely(!ctx->allocates)) {
		ctx->allocates = true;
		mc_fetch_add(&mc_peak.contexts, 1);
	}
}

static void raise_peak(struct mc_thread_ctx *ctx, intptr_t size)
{
	uint32_t epoch;

	join(ctx);
	if (__libc_single_threaded) {
		epoch = ++mc_peak.epoch;
	} else {
		epoch = mc_fetch_add(&mc_peak.epoch, 1) + 1;
		if (mc_load(&mc_peak.contexts) > 1)
			size += size >> PEAK_STEP_SHIFT;
	}
	mc_store(&mc_peak.to_beat, size);

	/* Another thread may store an older epoch over ours; then it sees ours and stores again. */
	do
		mc_store(&mc_image.record->peak_epoch, epoch);
	while (unlikely(epoch != mc_load(&mc_peak.epoch)) && (epoch = mc_load(&mc_peak.epoch)));
}

void mc_peak_flush(struct mc_thread_ctx *ctx)
{
	if ((uintptr_t)(ctx->unflushed_bytes + MC_FLUSH_BYTES) <= 2 * MC_FLUSH_BYTES)
		return;
	join(ctx);
	mc_fetch_add(&mc_peak.size, ctx->unflushed_bytes);
	ctx->unflushed_bytes = 0;
}

void mc_peak_check(struct mc_thread_ctx *ctx)
{
	intptr_t size;

	mc_peak_flush(ctx);
	size = mc_heap_size(ctx);
	if (size > mc_load(&mc_peak.to_beat))
		raise_peak(ctx, size);
}
