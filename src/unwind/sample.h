/* SPDX-License-Identifier: MIT */
/* Walks the registers and the copy of a stack that perf_event took of another process. */
#ifndef MC_UNWIND_SAMPLE_H
#define MC_UNWIND_SAMPLE_H

#include "unwind/walk.h"

/* For perf_event_attr.sample_regs_user. It is 0 on a CPU whose samples can't be walked. */
#define MC_SAMPLE_REGS_MASK MC_ARCH_SAMPLE_MASK
#define MC_SAMPLE_REGS_COUNT __builtin_popcountll(MC_SAMPLE_REGS_MASK)

/* The sampled process must have this one's word size: check the sample's ABI first. */
struct mc_stack_sample {
	const uint64_t *registers; /* PERF_SAMPLE_REGS_USER's values, in the kernel's order */
	const void *stack; /* PERF_SAMPLE_STACK_USER's data, which starts at the stack pointer */
	size_t stack_size; /* its dyn_size */
};

/*
 * frames[0] is the sampled instruction's address + 1. The walk has no slots.
 *
 * The walker's find function is asked about every frame, so one walker can serve many processes
 * and never needs mc_walker_forget(). It must not also be used for mc_walk_self().
 */
void mc_walk_sample(struct mc_walker *walker, const struct mc_stack_sample *sample,
		    struct mc_walk *walk);

/*
 * A brief sample is small enough to take of every page fault. It has the stack pointer, the link
 * register and the top of the stack, which is enough to find the caller of a leaf such as memset.
 */
#define MC_BRIEF_STACK_BYTES 16

uint64_t mc_brief_registers_mask(void);

struct mc_brief_walk {
	uintptr_t sp;
	uintptr_t caller; /* a return address, or 0 if the sample doesn't reach it */
};

struct mc_brief_walk mc_walk_brief_sample(struct mc_walker *walker, uintptr_t pc,
					  const struct mc_stack_sample *sample);

#endif /* MC_UNWIND_SAMPLE_H */
