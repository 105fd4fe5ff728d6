/* SPDX-License-Identifier: MIT */
#ifndef MC_UNWIND_ARCH_RISCV64_H
#define MC_UNWIND_ARCH_RISCV64_H

#include <sys/auxv.h>

#define MC_ARCH_NAME "riscv64"
#define MC_ARCH_HAS_RULES 1

#define MC_ARCH_REGISTERS 32
#define MC_ARCH_SP 2
#define MC_ARCH_LINK 1
#define MC_ARCH_FP 8

#define MC_ARCH_SAMPLE_MASK 0xffffffffULL
#define MC_ARCH_SAMPLE_ORDER MC_PC, MC_1_TO_15, MC_16_TO_25, 26, 27, 28, 29, 30, 31

/* The frame pointer is the CFA. Under it lie the return address and the caller's frame pointer. */
#define MC_ARCH_CALLER_SP() ((uintptr_t)__builtin_frame_address(0))
#define MC_ARCH_CALLER_FP() (((uintptr_t *)__builtin_frame_address(0))[-2])

#define MC_ARCH_CAPTURE(values)                                                         \
	__asm__ volatile(".irp n, 1, 2, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27\n" \
			 "sd x\\n, \\n*8(%0)\n"                                         \
			 ".endr\n"                                                      \
			 "auipc t0, 0\n"                                                \
			 "sd t0, 33*8(%0)\n"                                            \
			 :                                                              \
			 : "r"(values)                                                  \
			 : "t0", "memory")

/* The CSR vlenb: the bytes in a vector, or 0 if the CPU has none. DWARF puts CSRs from 4096. */
#define MC_ARCH_VECTOR_LENGTH_NUMBER (4096 + 0xc22)

static inline uintptr_t mc_arch_vector_length(void)
{
	uintptr_t bytes = 0;

	if (getauxval(AT_HWCAP) & 1 << ('V' - 'A'))
		__asm__ volatile("csrr %0, 0xc22" : "=r"(bytes));
	return bytes;
}

/* The context has the pc in the place of register 0. */
#define MC_RISCV_CONTEXT (sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext))

/* li a7, 139; ecall */
#define MC_ARCH_TRAMPOLINES                                                             \
	MC_TRAMPOLINE(.code.words = { 0x08b00893, 0x00000073 }, .size = 8, .stride = 8, \
		      .registers = MC_RISCV_CONTEXT, .pc = MC_RISCV_CONTEXT)

static inline size_t mc_arch_write_jump(void *code, uintptr_t from, uintptr_t to)
{
	intptr_t distance = to - from, upper = (distance + 0x800) & ~0xfff;
	uint8_t *next;

	if (upper != (int32_t)upper)
		return 0;
	next = mc_emit(code, upper | 0x317, 4);		       /* auipc t1, upper */
	mc_emit(next, (uintptr_t)distance << 20 | 0x30067, 4); /* jr lower(t1) */
	return 8;
}

#endif /* MC_UNWIND_ARCH_RISCV64_H */
