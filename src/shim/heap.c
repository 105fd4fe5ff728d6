/* SPDX-License-Identifier: MIT */
/* malloc, free and their kin. */
#include "shim/heap.h"

#include <errno.h>
#include <stdlib.h>

#include "runtime/modules.h"
#include "runtime/tracer.h"

struct mc_block mc_release_by_event(uintptr_t block, bool pool, uintptr_t pc, uintptr_t sp,
				    uintptr_t fp)
{
	/* Some blocks are in the totals even so: those whose calls couldn't be events. */
	struct mc_region *region = mc_blocks_near(block);
	struct mc_block released = { 0 };

	if (unlikely(mc_self.tls_probe))
		mc_tracer_interrupt_probe(pc);
	if (region)
		released = mc_heap_release(region, block, pool, pc, sp, fp);
	if (!released.row &&
	    mc_tracer_mode(MC_EVENT_FREE, &(struct mc_frame){ pc, sp, fp }) == MC_MODE_EVENTS)
		mc_tracer_emit_free(block, pool ? MEMCALLER_CALL_POOL : 0, pc, sp, fp);
	return released;
}

void mc_allocation_failed(struct mc_call *call, bool begun, enum mc_op op, size_t size, void *old,
			  struct mc_block released, struct mc_frame frame)
{
	/* realloc(block, 0) frees the block and returns NULL, which is no failure. */
	bool failed = !old || size;
	struct mc_lane *lane;

	if (failed && released.row && (lane = mc_lane_enter(MC_FRAME_WORDS(frame)))) {
		mc_heap_track(lane, (uintptr_t)old, false, released);
		mc_lane_leave(lane);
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

MC_ALLOCATORS(MC_BIND_ALLOCATOR)
MC_NEWS(MC_BIND_ALLOCATOR)
MC_DELETES(MC_BIND_RELEASER)
MC_BIND_RELEASER(free, "free", (void *block), (block))

MC_BOUND(int, posix_memalign, MC_POSIX_MEMALIGN_PARAMETERS)
{
	return ALLOCATE_ALIGNED(*frame, real);
}

#ifdef MC_PRELOAD

/* libc's malloc calls no other allocator, so a call that isn't sampled needs no watching. */
MC_INLINE bool passes_over(enum mc_op op, const struct mc_real *real, size_t size)
{
	if (op != MC_OP_malloc || !real->in_libc || mc_self.allocating_sp ||
	    !mc_sample_passes_over(size))
		return false;
	mc_self.latest_block = 0;
	return true;
}

/* The hook itself is kept small, for when there is nothing to do. */
#define INTERPOSE_ALLOCATOR(id, symbol, parameters, arguments, op, old, size)                     \
	static void *record_##id(MC_UNWRAP parameters, uintptr_t pc, uintptr_t sp, uintptr_t fp); \
                                                                                                  \
	MC_INTERPOSE(void *, id, parameters)                                                      \
	{                                                                                         \
		enum mc_mode mode = mc_gate(MEMCALLER_KIND_HEAP);                                 \
                                                                                                  \
		if (mode == MC_MODE_OFF ||                                                        \
		    (mode == MC_MODE_SAMPLES && passes_over(MC_OP_##op, &real_##id, size)))       \
			return MC_REAL(id) arguments;                                             \
		return record_##id(MC_UNWRAP arguments, MC_FRAME_WORDS(MC_CALLER_FRAME()));       \
	}                                                                                         \
                                                                                                  \
	static MC_NOINLINE void *record_##id(MC_UNWRAP parameters, uintptr_t pc, uintptr_t sp,    \
					     uintptr_t fp)                                        \
	{                                                                                         \
		struct mc_frame frame = { pc, sp, fp };                                           \
                                                                                                  \
		return MC_ALLOCATE(op, old, size, frame, MC_REAL(id) arguments);                  \
	}

MC_ALLOCATORS(INTERPOSE_ALLOCATOR)

MC_INTERPOSE(int, posix_memalign, MC_POSIX_MEMALIGN_PARAMETERS)
{
	return ALLOCATE_ALIGNED(MC_CALLER_FRAME(), MC_REAL(posix_memalign));
}

static void count_free(void *block, uintptr_t pc, uintptr_t sp, uintptr_t fp);
static void record_free(void *block, uintptr_t pc, uintptr_t sp, uintptr_t fp);

MC_INTERPOSE(void, free, (void *block))
{
	enum mc_mode mode = mc_gate(MC_EVENT_FREE);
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
	/* This sees the libraries that libc unloads for itself, which dlclose's hook doesn't. */
	if (unlikely(mc_range_has(&mc_loader, pc)) && block)
		mc_modules_loader_frees(block);
	mc_release(block, false, (struct mc_frame){ pc, sp, fp });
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

#endif /* MC_PRELOAD */
