/* SPDX-License-Identifier: MIT */
/* 32-bit ARM, in either instruction set. */
#ifndef MC_UNWIND_ARCH_ARM_H
#define MC_UNWIND_ARCH_ARM_H

#define MC_ARCH_NAME "ARM"
#define MC_ARCH_HAS_RULES 1
#define MC_ARCH_HAS_EXIDX

#define MC_ARCH_REGISTERS 15
#define MC_ARCH_SP 13
#define MC_ARCH_LINK 14
#define MC_ARCH_PC_NUMBER 15
#ifdef __thumb__
#define MC_ARCH_FP 7
#else
#define MC_ARCH_FP 11
#endif

#define MC_ARCH_SAMPLE_MASK 0xffffULL
#define MC_ARCH_SAMPLE_ORDER 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, MC_PC

#define MC_ARCH_CODE_ADDRESS(pc) ((pc) & ~1U) /* the Thumb bit */

#define MC_ARCH_CAPTURE(values)                  \
	__asm__ volatile("mov ip, pc\n"          \
			 "str ip, [%0, #33*4]\n" \
			 "mov ip, sp\n"          \
			 "str ip, [%0, #13*4]\n" \
			 "stm %0, {r0-r11}\n"    \
			 :                       \
			 : "r"(values)           \
			 : "ip", "memory")

/* movs r0, r4; bne setcontext */
#define MC_ARCH_TRAMPOLINES \
	MC_TRAMPOLINE(.code.words = { 0xe1b00004, 0x1affffe1 }, .size = 8, .kind = MC_CONTEXT_EXIT)

#define MC_ARCH_CANNOT_JUMP

#endif /* MC_UNWIND_ARCH_ARM_H */
