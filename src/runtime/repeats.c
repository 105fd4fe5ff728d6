/* SPDX-License-Identifier: MIT */
#include "runtime/call.h"

#include "runtime/rows.h"

#define SIZE_SLOTS 64
/* A mapping is whole pages, which leaves the low bits of its size free for a count. */
#define COUNT_MASK ((uintptr_t)4095)

/* How many ranges of a size were unmapped and not yet replaced. A collision only forgets some. */
static uintptr_t unmapped[SIZE_SLOTS];

void mc_repeats_note_growth(enum mc_op op, uintptr_t old, uint32_t old_row, uintptr_t block,
			    struct mc_regs frame)
{
	struct mc_thread_ctx *ctx = mc_thread_ctx_enter(MC_FRAME_WORDS(frame));
	struct mc_row_counters *row = ctx ? mc_row_find(ctx, op) : NULL;

	if (row) {
		bool goes_on = ctx->growing.block == old && ctx->growing.row == old_row;

		ctx->growing.steps = goes_on ? ctx->growing.steps + 1 : 1;
		ctx->growing.block = block;
		ctx->growing.row = mc_ref_of(row);
		mc_counters_changing(&row->live.sequence);
		row->details.repeats +=
			old_row == mc_ref_of(row) || ctx->growing.steps > MEMCALLER_GROWTH_STEPS;
		mc_counters_changed(&row->live.sequence);
	}
	if (ctx)
		mc_thread_ctx_leave(ctx);
}

void mc_repeats_note_mapping(struct mc_call *call)
{
	uintptr_t size = (call->size + COUNT_MASK) & ~COUNT_MASK, seen, count;
	uintptr_t *slot = &unmapped[mc_mix(0, size) % SIZE_SLOTS];
	bool maps = call->op == MC_OP_mmap;

	if ((!maps && call->op != MC_OP_munmap) || call->flags & MEMCALLER_CALL_FAILED)
		return;
	do {
		seen = mc_load(slot);
		count = (seen & ~COUNT_MASK) == size ? seen & COUNT_MASK : 0;
		if (count == (maps ? 0 : COUNT_MASK))
			return;
	} while (!mc_replace(slot, seen, size | (maps ? count - 1 : count + 1)));
	if (maps)
		call->flags |= MEMCALLER_CALL_REPEAT;
}
