/* SPDX-License-Identifier: MIT */
/*
 * A context is everything that one thread counts with: its rows, layouts and walker.
 *
 * Invariants:
 *
 * 1. Ownership. Only the hook that has entered a context touches it, so nothing in it needs a lock
 *    or an atomic operation. It is entered while frame.sp isn't 0.
 * 2. Reentrancy. A signal handler that interrupts a hook finds the context entered, and takes the
 *    thread's next one, "nested".
 * 3. Async safety. A handler may longjmp out of a hook between any two stores. Each structure
 *    orders its stores so that this wastes memory or loses that one call, and does nothing worse.
 * 4. Lifetime. A context is never freed, since its rows still own blocks. Once its thread has gone,
 *    another may take it over, by compare-and-swap of its tid. The lists of contexts only grow.
 * 5. Validity. What it knows of code addresses holds while its epoch equals the process's. An
 *    unload or a fork changes that, and entering checks it.
 */
#ifndef MC_RUNTIME_THREAD_CTX_H
#define MC_RUNTIME_THREAD_CTX_H

#include "runtime/shm.h"
#include "unwind/layout.h"
#include "unwind/path.h"

#define MC_BLOCK_TABLE_SIZES 16
#define MC_KNOWN_NESTINGS 16
#define MC_RECENT_RELEASES_BITS 6

/* Where a context counts what it frees of another context's row. */
struct mc_recent_releases {
	uint32_t row;
	struct mc_live_counts *live;
};

struct mc_thread_ctx {
	struct mc_regs frame; /* of the hook's caller; sp is 0 unless the context is entered */
	uint32_t epoch;
	uint32_t thread; /* the id of the thread's first context */
	struct mc_writer writer;
	intptr_t unflushed_bytes; /* this context's part of the heap's size, not yet shared */
	uint32_t *held_lock;

	struct mc_thread_ctx *next, *nested;
	uint32_t image_serial;
	int32_t tid;
	uint32_t interruptions;
	uint32_t failed_searches; /* for a layout, in a row */
	uint32_t small_frees;	  /* in regions with no shadow */
	bool allocates;
	struct mc_thread_record *record;
	struct mc_pool pool;
	struct mc_hash_table rows, releases; /* the refs of their records */
	struct mc_writer definitions;
	uint32_t spare_counters, spare_lines;
	struct mc_stored_stack {
		uintptr_t *frames; /* outermost first */
		uint32_t depth, generation, chunk;
	} stored; /* that of the latest row */
	void *spare_tables[MC_BLOCK_TABLE_SIZES];
	uintptr_t known_nestings[MC_KNOWN_NESTINGS];
	struct mc_recent_releases recent_releases[1 << MC_RECENT_RELEASES_BITS];
	struct {
		uintptr_t block;
		uint32_t row, steps;
	} growing; /* the block that realloc enlarged last */
	struct mc_walker *walker;
	struct mc_walk walk;
	struct mc_path path;
	char *path_buffer;

	struct mc_layout_cache layouts;
};

MC_INLINE void mc_thread_ctx_mark_entered(struct mc_thread_ctx *ctx, uintptr_t pc, uintptr_t sp,
					  uintptr_t fp)
{
	ctx->frame.sp = sp;
	mc_signal_barrier();
	ctx->frame.pc = pc;
	ctx->frame.fp = fp;
	mc_signal_barrier();
}

struct mc_thread_ctx *mc_thread_ctx_enter_slowly(uintptr_t pc, uintptr_t sp, uintptr_t fp);

MC_INLINE bool mc_thread_ctx_try_enter(struct mc_thread_ctx *ctx, uintptr_t pc, uintptr_t sp,
				       uintptr_t fp)
{
	if (unlikely(!ctx || ctx->frame.sp || ctx->epoch != mc_load(mc_process.epoch)))
		return false;
	mc_thread_ctx_mark_entered(ctx, pc, sp, fp);
	return true;
}

/* Returns NULL if there is no memory for a context. */
MC_INLINE struct mc_thread_ctx *mc_thread_ctx_enter(uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	struct mc_thread_ctx *ctx = mc_self.ctx;

	return mc_thread_ctx_try_enter(ctx, pc, sp, fp) ? ctx
							: mc_thread_ctx_enter_slowly(pc, sp, fp);
}

MC_INLINE void mc_thread_ctx_leave(struct mc_thread_ctx *ctx)
{
	mc_assert(ctx->frame.sp);
	mc_signal_barrier();
	ctx->frame.pc = 0;
	/* Pairs with a later thread that takes the context over. */
	mc_store_release(&ctx->frame.sp, 0);
}

/* Another task is about to run with this thread's TLS. */
void mc_thread_ctx_share_thread(void);

/* Walks from the entered frame into ctx->walk. */
void mc_thread_ctx_walk(struct mc_thread_ctx *ctx);

/* Remembers ctx->walk, if it can be proved. */
void mc_thread_ctx_remember(struct mc_thread_ctx *ctx, uint32_t tag, void *value);

/* Threads are usually named soon after they start. */
void mc_thread_ctx_read_name(struct mc_thread_ctx *ctx);

#endif /* MC_RUNTIME_THREAD_CTX_H */
