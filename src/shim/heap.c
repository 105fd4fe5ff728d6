/* SPDX-License-Identifier: MIT */
/* malloc, free and their kin. */
#include "shim/heap.h"

#include <errno.h>
#include <stdlib.h>

#include "runtime/dynamic.h"
#include "runtime/modules.h"
#include "runtime/tracer.h"

struct memcaller_hooks memcaller_hooks;

void *mc_late_real(struct mc_hook *hook, void *otherwise)
{
	mc_shim_start();
	return hook->real ?: mc_symbol_anywhere(hook->name) ?: otherwise;
}

struct mc_heap_block mc_release_by_event(uintptr_t block, bool pool, uintptr_t pc, uintptr_t sp,
					 uintptr_t fp)
{
	struct mc_regs frame = { pc, sp, fp };
	struct mc_heap_block released = { 0 };
	struct mc_block_table *region;
	enum mc_mode mode;

	mc_heap_escape_loader(pc);
	mode = mc_tracer_mode(MC_EVENT_FREE, &frame);
	/* A filter has yet to see the allocations that are waiting. */
	if (unlikely(mc_load(&mc_backlog_bytes)) && mode == MC_MODE_EVENTS)
		mc_tracer_catch_up(MC_NEWS_OF_CALLS);
	/* The table has the blocks that a filter selected, and those that are in the totals. */
	region = mc_blocks_near(block);
	if (region)
		released = mc_heap_release(region, block, pool, pc, sp, fp);
	if (released.row <= MC_ROW_SELECTED && (mode == MC_MODE_EVENTS || mode == MC_MODE_BACKLOG))
		mc_tracer_emit_free(mode, block, pool ? MEMCALLER_CALL_POOL : 0, released.row,
				    &frame);
	return released;
}

void mc_allocation_failed(struct mc_call *call, bool begun, enum mc_op op, size_t size, void *old,
			  struct mc_heap_block released, struct mc_regs frame)
{
	/* realloc(block, 0) frees the block and returns NULL, which is no failure. */
	bool failed = !old || size;
	struct mc_thread_ctx *ctx;

	if (failed && released.row && (ctx = mc_thread_ctx_enter(MC_FRAME_WORDS(frame)))) {
		mc_heap_restore(ctx, (uintptr_t)old, released);
		mc_thread_ctx_leave(ctx);
	}
	if (!call)
		return;
	if (!begun)
		mc_call_begin_untimed(call, op, size, MC_FRAME_WORDS(frame));
	call->source = (uintptr_t)old;
	call->flags = failed ? MEMCALLER_CALL_FAILED : 0;
	mc_call_end(call);
}

#define ALLOCATE_ALIGNED(caller, real)                                          \
	({                                                                      \
		int error = 0;                                                  \
                                                                                \
		MC_ALLOCATE(posix_memalign, NULL, n, caller,                    \
			    (error = real(result, align, n)) ? NULL : *result); \
		error;                                                          \
	})

/* This sees the libraries that libc unloads for itself, which dlclose's hook doesn't. */
MC_INLINE void watch_loader(const void *block, uintptr_t caller)
{
	if (unlikely(mc_range_has(&mc_loader, caller)) && block)
		mc_modules_loader_frees(block);
}

MC_ALLOCATORS(MC_FRONT_ALLOCATOR)
MC_LIBC_ALLOCATORS(MC_FRONT_ALLOCATOR)
MC_OTHER_FREES(MC_FRONT_RELEASER)
MC_DEFINE_FRONT(void, free, (void *block), (block), MC_EVENT_FREE,
		(watch_loader(block, frame->pc), MC_RELEASE(block, *frame, real(block))))
MC_DEFINE_FRONT(int, posix_memalign, MC_POSIX_MEMALIGN_PARAMETERS, (result, align, n),
		MEMCALLER_KIND_HEAP, ALLOCATE_ALIGNED(*frame, real))

MC_ALLOCATORS(MC_BOUND_ALLOCATOR)
MC_BOUND_RELEASER(free, "free", (void *block), (block))
MC_DEFINE_BOUND(int, posix_memalign, MC_POSIX_MEMALIGN_PARAMETERS, (result, align, n),
		MEMCALLER_KIND_HEAP)

/* libc's malloc calls no other allocator, so a call that isn't sampled needs no watching. */
MC_INLINE bool passes_over(enum mc_op op, const struct mc_hook *hook, size_t size)
{
	if (op != MC_OP_malloc || !hook->in_libc || mc_self.allocating_sp ||
	    !mc_sample_passes_over(size))
		return false;
	mc_self.latest_block = 0;
	return true;
}

/* The hook itself is kept small, for when there is nothing to do. */
/* NOLINTBEGIN(bugprone-macro-parentheses): an argument list */
#define HOOK_ALLOCATOR(id, symbol, parameters, arguments, op, old, size)                          \
	static void *record_##id(MC_UNWRAP parameters, uintptr_t pc, uintptr_t sp, uintptr_t fp); \
                                                                                                  \
	MC_DEFINE_HOOK(void *, id, symbol, parameters, front_##id)                                \
	{                                                                                         \
		enum mc_mode mode = mc_mode_of(MEMCALLER_KIND_HEAP);                              \
                                                                                                  \
		if (MC_IS_IDLE(mode))                                                             \
			return MC_REAL(id) arguments;                                             \
		MC_FORGET_VALUE(mode);                                                            \
		if (mode == MC_MODE_SAMPLES && passes_over(MC_OP_##op, &about_##id, size))        \
			return MC_REAL(id) arguments;                                             \
		return record_##id(MC_UNWRAP arguments, MC_FRAME_WORDS(MC_CALLER_FRAME()));       \
	}                                                                                         \
                                                                                                  \
	static MC_NOINLINE void *record_##id(MC_UNWRAP parameters, uintptr_t pc, uintptr_t sp,    \
					     uintptr_t fp)                                        \
	{                                                                                         \
		struct mc_regs frame = { pc, sp, fp };                                            \
                                                                                                  \
		return MC_ALLOCATE(op, old, size, frame, MC_REAL(id) arguments);                  \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

MC_ALLOCATORS(HOOK_ALLOCATOR)
MC_LIBC_ALLOCATORS(HOOK_ALLOCATOR)
MC_OTHER_FREES(MC_HOOK_RELEASER)

MC_DEFINE_HOOK(int, posix_memalign, "posix_memalign", MC_POSIX_MEMALIGN_PARAMETERS,
	       front_posix_memalign)
{
	return ALLOCATE_ALIGNED(MC_CALLER_FRAME(), MC_REAL(posix_memalign));
}

static void count_free(void *block, uintptr_t pc, uintptr_t sp, uintptr_t fp);
static void record_free(void *block, uintptr_t pc, uintptr_t sp, uintptr_t fp);

MC_DEFINE_HOOK(void, free, "free", (void *block), front_free)
{
	enum mc_mode mode = mc_mode_of(MC_EVENT_FREE);
	bool by_loader = mc_range_has(&mc_loader, MC_RETURN_ADDRESS());

	if (likely(!by_loader) && mode == MC_MODE_TOTALS)
		count_free(block, MC_FRAME_WORDS(MC_CALLER_FRAME()));
	else if (likely(!by_loader) && (mode == MC_MODE_OFF || (mode == MC_MODE_SAMPLES &&
								!mc_blocks_near((uintptr_t)block))))
		MC_REAL(free)(block);
	else
		record_free(block, MC_FRAME_WORDS(MC_CALLER_FRAME()));
}

static MC_NOINLINE void record_free(void *block, uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	watch_loader(block, pc);
	mc_release(block, false, (struct mc_regs){ pc, sp, fp });
	MC_REAL(free)(block);
}

/* Apart from the hook, which would otherwise save registers even when there is nothing to do. */
static MC_NOINLINE void count_free(void *block, uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	if (likely(mc_heap_release_quickly((uintptr_t)block, pc, sp).row))
		MC_REAL(free)(block);
	else
		record_free(block, pc, sp, fp);
}
