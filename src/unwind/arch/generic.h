/* SPDX-License-Identifier: MIT */
/* Any CPU without a file of its own: libgcc walks, and libc's entries are left alone. */
#ifndef MC_UNWIND_ARCH_GENERIC_H
#define MC_UNWIND_ARCH_GENERIC_H

#define MC_ARCH_NAME "generic"
#define MC_ARCH_HAS_RULES 0
#define MC_ARCH_SAMPLE_MASK 0ULL

/* The readers of unwind rules compile with these, but nothing calls them. */
#define MC_ARCH_REGISTERS 32
#define MC_ARCH_SP 0
#define MC_ARCH_FP 1

#ifdef __arm__
#define MC_ARCH_CODE_ADDRESS(pc) ((pc) & ~1U)
#endif

#define MC_CALLER_FRAME() ((struct mc_regs){ .pc = MC_RETURN_ADDRESS(), .sp = MC_CFA() })

static inline size_t mc_arch_write_jump(void *code, uintptr_t from, uintptr_t to)
{
	(void)code, (void)from, (void)to;
	return 0;
}

#endif /* MC_UNWIND_ARCH_GENERIC_H */
