/* SPDX-License-Identifier: MIT */
#ifndef MC_UNWIND_ARCH_S390X_H
#define MC_UNWIND_ARCH_S390X_H

#define MC_ARCH_NAME "s390x"
#define MC_ARCH_HAS_RULES 1

#define MC_ARCH_REGISTERS 16
#define MC_ARCH_SP 15
#define MC_ARCH_LINK 14
#define MC_ARCH_FP 11
#define MC_ARCH_CFA_BIAS 160

#define MC_ARCH_SAMPLE_MASK 0x20000ffffULL
#define MC_ARCH_SAMPLE_ORDER 0, MC_1_TO_15, MC_PC

#define MC_ARCH_CAPTURE(values)                      \
	__asm__ volatile("stmg %%r0, %%r15, 0(%0)\n" \
			 "larl %%r1, .\n"            \
			 "stg %%r1, 33*8(%0)\n"      \
			 :                           \
			 : "a"(values)               \
			 : "r1", "memory")

/* svc number */
#define MC_S390X_TRAMPOLINE(number, context)                                      \
	MC_TRAMPOLINE(.code.bytes = { 0x0a, number }, .size = 2, .stride = 8,     \
		      .registers = 160 + (context) + offsetof(mcontext_t, gregs), \
		      .pc = 160 + (context) + offsetof(mcontext_t, psw.addr))

#define MC_ARCH_TRAMPOLINES          \
	MC_S390X_TRAMPOLINE(119, 16) \
	MC_S390X_TRAMPOLINE(173, 8 + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext))

static inline size_t mc_arch_write_jump(void *code, uintptr_t from, uintptr_t to)
{
	intptr_t halfwords = (intptr_t)(to - from) / 2;

	if (halfwords != (int32_t)halfwords)
		return 0;
	mc_emit(mc_emit(code, 0xf4c0, 2), __builtin_bswap32(halfwords), 4); /* jg to */
	return 6;
}

#endif /* MC_UNWIND_ARCH_S390X_H */
