/* SPDX-License-Identifier: MIT */
/* What allocating and releasing mean, for every function and every binding. */
#ifndef MC_SHIM_HEAP_H
#define MC_SHIM_HEAP_H

#include "runtime/call.h"
#include "runtime/heap.h"
#include "runtime/tracer.h"
#include "shim/heap-table.h"
#include "shim/hook.h"

struct mc_heap_block mc_release_by_event(uintptr_t block, bool pool, uintptr_t pc, uintptr_t sp,
					 uintptr_t fp);

/* Runs before the real function, after which another thread may be given the address. */
MC_INLINE struct mc_heap_block mc_release(const void *block, bool pool, struct mc_regs frame)
{
	enum mc_mode mode = mc_shim_mode(MC_EVENT_FREE);
	uintptr_t address = (uintptr_t)block;
	struct mc_heap_block released;
	struct mc_block_table *region;

	if (mode == MC_MODE_OFF || !address || unlikely(address == mc_self.releasing))
		return (struct mc_heap_block){ 0 };
	if (mode == MC_MODE_EVENTS)
		return mc_release_by_event(address, pool, MC_FRAME_WORDS(frame));
	if (!pool && (released = mc_heap_release_quickly(address, frame.pc, frame.sp)).row)
		return released;
	region = mc_blocks_near(address);
	return region ? mc_heap_release(region, address, pool, MC_FRAME_WORDS(frame))
		      : (struct mc_heap_block){ 0 };
}

struct mc_allocation {
	enum mc_route route;
	enum mc_op op;
	size_t size;
	struct mc_regs frame;
	void *block, *old;
	struct mc_heap_block released;
	struct mc_call *call;
	uintptr_t outer_pc, outer_sp; /* of an allocator that a signal handler interrupted */
};

/* Returns false if the call is not ours to record. */
MC_INLINE bool mc_allocation_wanted(enum mc_mode mode, struct mc_regs frame)
{
	return mode != MC_MODE_OFF &&
	       !(unlikely(mc_self.allocating_sp) && mc_heap_is_nested(MC_FRAME_WORDS(frame)));
}

MC_INLINE struct mc_allocation mc_allocation_begin(struct mc_call *call, enum mc_mode mode,
						   enum mc_op op, void *old, size_t size,
						   struct mc_regs frame)
{
	struct mc_heap_block released = { 0 };
	enum mc_route route = mc_route(mode, size);
	uintptr_t outer_pc = mc_self.allocating_pc, outer_sp = mc_self.allocating_sp;

	if (old) {
		released = mc_release(old, false, frame);
		mc_self.releasing = (uintptr_t)old;
	}
	if (unlikely(route == MC_ROUTE_MEASURE))
		mc_call_begin(call, op, size, MC_FRAME_WORDS(frame));
	mc_self.allocating_pc = frame.pc;
	mc_self.allocating_sp = frame.sp;
	return (struct mc_allocation){ route, op,	size, frame,	NULL,
				       old,   released, call, outer_pc, outer_sp };
}

void mc_allocation_failed(struct mc_call *call, bool begun, enum mc_op op, size_t size, void *old,
			  struct mc_heap_block released, struct mc_regs frame);

/* Also runs when operator new throws, and then finds no block. */
MC_INLINE void mc_allocation_end(const struct mc_allocation *allocation)
{
	uintptr_t block = (uintptr_t)allocation->block;
	struct mc_call *call = allocation->call;

	mc_self.allocating_pc = allocation->outer_pc;
	mc_self.allocating_sp = allocation->outer_sp;
	if (allocation->old)
		mc_self.releasing = 0;

	if (unlikely(!block)) {
		mc_allocation_failed(allocation->route == MC_ROUTE_SKIP ? NULL : call,
				     allocation->route == MC_ROUTE_MEASURE, allocation->op,
				     allocation->size, allocation->old, allocation->released,
				     allocation->frame);
		return;
	}
	mc_self.latest_block = block;
	if (likely(allocation->route == MC_ROUTE_COUNT)) {
		mc_heap_count(allocation->op, block, allocation->size,
			      MC_FRAME_WORDS(allocation->frame));
	} else if (allocation->route == MC_ROUTE_MEASURE) {
		call->address = block;
		call->source = (uintptr_t)allocation->old;
		mc_call_end(call);
	}
	if (allocation->released.row && allocation->size > allocation->released.size &&
	    mc_mode_of(MEMCALLER_KIND_HEAP) == MC_MODE_TOTALS)
		mc_repeats_note_growth(allocation->op, (uintptr_t)allocation->old,
				       allocation->released.row, block, allocation->frame);
}

/* Evaluates the real call, which gives the block, and records it. */
#define MC_ALLOCATE(op, old, size, caller, real_call)                                              \
	({                                                                                         \
		enum mc_mode mode = mc_shim_mode(MEMCALLER_KIND_HEAP);                             \
		void *new_block;                                                                   \
                                                                                                   \
		MC_KEEP_FRAME_POINTER();                                                           \
                                                                                                   \
		if (mc_allocation_wanted(mode, caller)) {                                          \
			struct mc_call call;                                                       \
			struct mc_allocation allocation                                            \
				__attribute__((cleanup(mc_allocation_end))) = mc_allocation_begin( \
					&call, mode, MC_OP_##op, old, size, caller);               \
                                                                                                   \
			new_block = allocation.block = (real_call);                                \
		} else {                                                                           \
			new_block = (real_call);                                                   \
		}                                                                                  \
		mc_excuse_loaders_block(new_block, (caller).pc);                                   \
		new_block;                                                                         \
	})

/* For a function that may pass the block on to another that we wrap. */
#define MC_RELEASE(block, caller, real_call)            \
	({                                              \
		MC_KEEP_FRAME_POINTER();                \
		mc_release(block, false, caller);       \
		mc_self.releasing = (uintptr_t)(block); \
		real_call;                              \
		(void)(mc_self.releasing = 0);          \
	})

/* For a function that may have no definition but ours, if a call comes before it is withdrawn. */
void *mc_late_real(struct mc_hook *hook, void *otherwise);

#define MC_REAL_OR(id, otherwise)          \
	(likely(MC_REAL(id)) ? MC_REAL(id) \
			     : (__typeof__(hook_##id) *)mc_late_real(&about_##id, otherwise))

/*
 * The ways in that are told the real function: the front entry, and the bound function. Each is
 * kept small, for when there is nothing to do.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): types, and parameter and argument lists */
#define MC_DEFINE_FRONT(type, id, parameters, arguments, event, recording)                     \
	static struct mc_hook about_##id;                                                      \
                                                                                               \
	static MC_NOINLINE type record_with_##id(MC_UNWRAP parameters, type(*real) parameters, \
						 const struct mc_regs *frame)                  \
	{                                                                                      \
		return recording;                                                              \
	}                                                                                      \
                                                                                               \
	static type front_##id parameters                                                      \
	{                                                                                      \
		type(*real) parameters = about_##id.displaced;                                 \
                                                                                               \
		if (mc_mode_of(event) == MC_MODE_OFF)                                          \
			return real arguments;                                                 \
		return record_with_##id(MC_UNWRAP arguments, real, &MC_CALLER_FRAME());        \
	}

#define MC_DEFINE_BOUND(type, id, parameters, arguments, event)            \
	MC_BOUND(type, id, parameters)                                     \
	{                                                                  \
		if (mc_mode_of(event) == MC_MODE_OFF)                      \
			return real arguments;                             \
		return record_with_##id(MC_UNWRAP arguments, real, frame); \
	}

#define MC_FRONT_ALLOCATOR(id, symbol, parameters, arguments, op, old, size)    \
	MC_DEFINE_FRONT(void *, id, parameters, arguments, MEMCALLER_KIND_HEAP, \
			MC_ALLOCATE(op, old, size, *frame, real arguments))

#define MC_FRONT_RELEASER(id, symbol, parameters, arguments)            \
	MC_DEFINE_FRONT(void, id, parameters, arguments, MC_EVENT_FREE, \
			MC_RELEASE(block, *frame, real arguments))

#define MC_BOUND_ALLOCATOR(id, symbol, parameters, arguments, ...) \
	MC_DEFINE_BOUND(void *, id, parameters, arguments, MEMCALLER_KIND_HEAP)

#define MC_BOUND_RELEASER(id, symbol, parameters, arguments) \
	MC_DEFINE_BOUND(void, id, parameters, arguments, MC_EVENT_FREE)

/* For a function that isn't libc's, or not every libc's. */
#define MC_DEFINE_OPTIONAL(type, id, symbol, parameters, arguments, event, recording)            \
	static type record_##id(MC_UNWRAP parameters, uintptr_t pc, uintptr_t sp, uintptr_t fp); \
                                                                                                 \
	MC_DEFINE_HOOK(type, id, symbol, parameters, front_##id)                                 \
	{                                                                                        \
		if (MC_IS_IDLE(mc_mode_of(event)) && likely(MC_REAL(id)))                        \
			return MC_REAL(id) arguments;                                            \
		return record_##id(MC_UNWRAP arguments, MC_FRAME_WORDS(MC_CALLER_FRAME()));      \
	}                                                                                        \
                                                                                                 \
	static MC_NOINLINE type record_##id(MC_UNWRAP parameters, uintptr_t pc, uintptr_t sp,    \
					    uintptr_t fp)                                        \
	{                                                                                        \
		struct mc_regs frame = { pc, sp, fp };                                           \
                                                                                                 \
		return recording;                                                                \
	}

#define MC_HOOK_ALLOCATOR(id, symbol, parameters, arguments, op, old, size)                \
	MC_DEFINE_OPTIONAL(void *, id, symbol, parameters, arguments, MEMCALLER_KIND_HEAP, \
			   MC_ALLOCATE(op, old, size, frame, MC_REAL_OR(id, malloc) arguments))

#define MC_HOOK_RELEASER(id, symbol, parameters, arguments)                        \
	MC_DEFINE_OPTIONAL(void, id, symbol, parameters, arguments, MC_EVENT_FREE, \
			   MC_RELEASE(block, frame, MC_REAL_OR(id, free) arguments))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif /* MC_SHIM_HEAP_H */
