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

#define MC_ARCH_CANNOT_JUMP

#endif /* MC_UNWIND_ARCH_GENERIC_H */
