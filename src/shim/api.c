/* SPDX-License-Identifier: MIT */
/* <memcaller/memcaller.h>, apart from the untraced copies, which stand beside their hooks. */
#pragma GCC visibility push(default)
#include <memcaller/memcaller.h>
#pragma GCC visibility pop

#include <stdlib.h>

#include "shim/heap.h"

void memcaller_scope_begin(const char *name)
{
	mc_shim_start();
	mc_scope_begin(name);
}

void memcaller_scope_end(void)
{
	mc_scope_end();
}

/* The user's routine ran before we heard of it, so there is no time to take. */
static void note(enum mc_op op, const void *address, size_t size, uint8_t flags,
		 const struct mc_regs *frame)
{
	enum mc_mode mode = mc_shim_mode(mc_op_kind(op));
	struct mc_call call;

	if (mode == MC_MODE_OFF || (mode == MC_MODE_SAMPLES && mc_sample_passes_over(size)))
		return;
	mc_call_begin_untimed(&call, op, size, MC_FRAME_WORDS(*frame));
	call.address = (uintptr_t)address;
	call.flags = flags;
	mc_call_end(&call);
}

void memcaller_note_alloc(const void *block, size_t size)
{
	if (block)
		mc_self.latest_block = (uintptr_t)block;
	note(MC_OP_pool_alloc, block, size,
	     MEMCALLER_CALL_POOL | (block ? 0 : MEMCALLER_CALL_FAILED), &MC_CALLER_FRAME());
}

void memcaller_note_free(const void *block)
{
	mc_release(block, true, MC_CALLER_FRAME());
}

void memcaller_note_copy(size_t size)
{
	note(MC_OP_user_copy, NULL, size, 0, &MC_CALLER_FRAME());
}

/*
 * These call the program's own allocator, which may be our hook in front of libc's. Posing as an
 * allocator makes the hook take the call for that allocator's own doing.
 */
#define UNTRACED(allocate)                                                        \
	({                                                                        \
		struct mc_regs frame = MC_CALLER_FRAME();                         \
		uintptr_t pc = mc_self.allocating_pc, sp = mc_self.allocating_sp; \
		void *allocated;                                                  \
                                                                                  \
		mc_self.allocating_pc = frame.pc;                                 \
		mc_self.allocating_sp = frame.sp;                                 \
		allocated = (allocate);                                           \
		mc_self.allocating_pc = pc;                                       \
		mc_self.allocating_sp = sp;                                       \
		allocated;                                                        \
	})

void *memcaller_malloc_notrace(size_t size)
{
	return UNTRACED(malloc(size));
}

void *memcaller_calloc_notrace(size_t count, size_t size)
{
	return UNTRACED(calloc(count, size));
}

void *memcaller_realloc_notrace(void *block, size_t size)
{
	return UNTRACED(realloc(block, size));
}

void memcaller_free_notrace(void *block)
{
	mc_self.releasing = (uintptr_t)block;
	free(block);
	mc_self.releasing = 0;
}
