/* SPDX-License-Identifier: MIT */
#ifndef MC_UNWIND_ARCH_I386_H
#define MC_UNWIND_ARCH_I386_H

#define MC_ARCH_NAME "i386"
#define MC_ARCH_HAS_RULES 1
#define MC_ARCH_POPS_REGISTERS

#define MC_ARCH_REGISTERS 8
#define MC_ARCH_SP 4
#define MC_ARCH_FP 5
#define MC_ARCH_PC_NUMBER 8

#define MC_ARCH_SAMPLE_MASK 0x1ffULL
#define MC_ARCH_SAMPLE_ORDER 0, 3, 1, 2, 6, 7, 5, 4, MC_PC

#define MC_ARCH_CALLER_FP() (*(uintptr_t *)__builtin_frame_address(0))

#define MC_ARCH_CAPTURE(values)                 \
	__asm__ volatile("mov %%ebx, 3*4(%0)\n" \
			 "mov %%esp, 4*4(%0)\n" \
			 "mov %%ebp, 5*4(%0)\n" \
			 "mov %%esi, 6*4(%0)\n" \
			 "mov %%edi, 7*4(%0)\n" \
			 "call 1f\n"            \
			 "1: popl 33*4(%0)\n"   \
			 :                      \
			 : "a"(values)          \
			 : "memory")

#define MC_I386_CONTEXT(start) \
	.stride = -4, .registers = (start) + 4 * REG_EAX, .pc = (start) + 4 * REG_EIP

/*
 * With no vdso, signals return to: (pop %eax;) mov $number, %eax; int $0x80
 * Contexts return to: lea (%esp,%ebx,4), %esp; cmpl $0, (%esp)
 */
#define MC_ARCH_TRAMPOLINES                                                                        \
	MC_TRAMPOLINE(.code.bytes = { 0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80 }, .size = 8,           \
		      MC_I386_CONTEXT(4))                                                          \
	MC_TRAMPOLINE(.code.bytes = { 0xb8, 173, 0, 0, 0, 0xcd, 0x80 }, .size = 7,                 \
		      MC_I386_CONTEXT(12 + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext))) \
	MC_TRAMPOLINE(.code.bytes = { 0x8d, 0x24, 0x9c, 0x83, 0x3c, 0x24, 0 }, .size = 7,          \
		      .kind = MC_CONTEXT_EXIT)

static inline size_t mc_arch_write_jump(void *code, uintptr_t from, uintptr_t to)
{
	const uint32_t endbr32 = 0xfb1e0ff3;
	uint8_t *start = code, *next = code;

	if (((const struct __attribute__((packed)) { uint32_t word; } *)from)->word == endbr32)
		next = mc_emit(next, endbr32, 4);
	to -= from + (next - start) + 5;
	return mc_emit(mc_emit(next, 0xe9, 1), to, 4) - start; /* jmp to */
}

#endif /* MC_UNWIND_ARCH_I386_H */
