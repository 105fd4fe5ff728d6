/* SPDX-License-Identifier: MIT */
/*
 * Reads words of a stack without ever faulting, whatever the address.
 *
 * The kernel is asked about each page first. Its answers are kept only for the thread's own stack,
 * which lasts as long as the thread: a coroutine's may be unmapped between two walks.
 */
#ifndef MC_UNWIND_STACK_H
#define MC_UNWIND_STACK_H

#include "unwind/tables.h"

struct mc_stack_reader {
	/* The words that start in [low, low + size) are readable, at their address + shift. */
	uintptr_t low;
	uintptr_t size;
	uintptr_t shift;
	bool is_copy;

	uintptr_t thread;
	uintptr_t own_low; /* [own_low, own_high) is known to be that thread's stack */
	uintptr_t own_high;
	uintptr_t own_floor; /* and nothing under this is */
};

void mc_stack_read_self(struct mc_stack_reader *reader, uintptr_t sp);
void mc_stack_read_copy(struct mc_stack_reader *reader, uintptr_t sp, struct mc_bytes copy);

/* Moves the readable range to hold the address, if it can. */
bool mc_stack_reach(struct mc_stack_reader *reader, uintptr_t address);

__attribute__((no_sanitize("address", "thread"))) static inline bool
mc_stack_read(struct mc_stack_reader *reader, uintptr_t address, uintptr_t *value)
{
	if (address % sizeof(uintptr_t) ||
	    (address - reader->low >= reader->size && !mc_stack_reach(reader, address)))
		return false;
	*value = *(const uintptr_t *)(address + reader->shift);
	return true;
}

#endif /* MC_UNWIND_STACK_H */
