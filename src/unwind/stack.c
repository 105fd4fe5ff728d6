/* SPDX-License-Identifier: MIT */
#include "unwind/stack.h"

#include <pthread.h>
#include <sys/auxv.h>

#include "base/seccomp.h"
#include "unwind/system.h"

/* A stack pointer this far under the known part of the thread's stack is taken for another's. */
#define MAX_GROWTH (16 << 20)

/* The kernel puts random bytes above the first stack, and glibc its thread above any other. */
static void adopt_thread(struct mc_stack_reader *reader, uintptr_t thread, uintptr_t sp)
{
	uintptr_t top = getauxval(AT_RANDOM);

	if (mc_may_call(SYS_gettid) && mc_may_call(SYS_getpid)
		    ? mc_syscall(SYS_gettid) != mc_syscall(SYS_getpid)
		    : top - sp > MAX_GROWTH)
		top = thread;
	reader->thread = thread;
	reader->own_low = top & -MC_SMALLEST_PAGE;
	reader->own_high = reader->own_low + MC_SMALLEST_PAGE;
	reader->own_floor = 0;
}

/* A guard page or a gap parts the thread's stack from whatever lies under it. */
static void extend_own_stack(struct mc_stack_reader *reader, uintptr_t sp)
{
	uintptr_t low = sp & -MC_SMALLEST_PAGE;

	if (sp >= reader->own_low || sp < reader->own_floor || reader->own_low - sp > MAX_GROWTH)
		return;
	/* Where we can't ask, the unwind rules are trusted to lead only to the stack. */
	for (uintptr_t page = low; page < reader->own_low && mc_may_test_pages();
	     page += MC_SMALLEST_PAGE) {
		if (!mc_is_readable(page)) {
			reader->own_floor = page;
			return;
		}
	}
	reader->own_low = low;
}

void mc_stack_read_self(struct mc_stack_reader *reader, uintptr_t sp)
{
	uintptr_t thread = (uintptr_t)pthread_self();

	if (reader->thread != thread)
		adopt_thread(reader, thread, sp);
	extend_own_stack(reader, sp);
	reader->low = sp & -sizeof(uintptr_t);
	reader->size =
		sp >= reader->own_low && sp < reader->own_high ? reader->own_high - reader->low : 0;
	reader->shift = 0;
	reader->is_copy = false;
}

void mc_stack_read_copy(struct mc_stack_reader *reader, uintptr_t sp, struct mc_bytes copy)
{
	reader->low = sp;
	reader->shift = (uintptr_t)copy.data - sp;
	reader->size = reader->shift % sizeof(uintptr_t) ? 0 : copy.size & -sizeof(uintptr_t);
	reader->is_copy = true;
}

bool mc_stack_reach(struct mc_stack_reader *reader, uintptr_t address)
{
	if (reader->is_copy || !mc_is_readable(address))
		return false;
	reader->low = address & -MC_SMALLEST_PAGE;
	reader->size = MC_SMALLEST_PAGE;
	return true;
}
