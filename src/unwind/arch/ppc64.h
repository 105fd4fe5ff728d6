/* SPDX-License-Identifier: MIT */
/* 64-bit POWER, with the ELFv2 ABI. */
#ifndef MC_UNWIND_ARCH_PPC64_H
#define MC_UNWIND_ARCH_PPC64_H

#define MC_ARCH_NAME "ppc64"
#define MC_ARCH_HAS_RULES 1

#define MC_ARCH_REGISTERS 32
#define MC_ARCH_SP 1
#define MC_ARCH_LINK MC_LINK
#define MC_ARCH_FP 31
#define MC_ARCH_LINK_NUMBER 65

#define MC_ARCH_SAMPLE_MASK 0x11ffffffffULL
#define MC_ARCH_SAMPLE_ORDER 0, MC_1_TO_15, MC_16_TO_25, 26, 27, 28, 29, 30, 31, MC_PC, MC_LINK

#define MC_ARCH_CAPTURE(values)                                                              \
	__asm__ volatile(".irp n, 1,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n" \
			 "std \\n, \\n*8(%0)\n"                                              \
			 ".endr\n"                                                           \
			 "bcl 20, 31, 1f\n"                                                  \
			 "1: mflr 0\n"                                                       \
			 "std 0, 33*8(%0)\n"                                                 \
			 :                                                                   \
			 : "b"(values)                                                       \
			 : "r0", "lr", "memory")

#define MC_PPC64_CONTEXT(index) (144 + offsetof(ucontext_t, uc_mcontext.gp_regs[index]))

/*
 * The kernel's signal trampoline has a table, and qemu's is: li r0, 172; sc
 * Threads return to: ld r2, 24(r1); li r0, 1; sc
 */
#define MC_ARCH_TRAMPOLINES                                                             \
	MC_TRAMPOLINE(.code.words = { 0x380000ac, 0x44000002 }, .size = 8, .stride = 8, \
		      .registers = MC_PPC64_CONTEXT(0), .pc = MC_PPC64_CONTEXT(32),     \
		      .link = MC_PPC64_CONTEXT(36))                                     \
	MC_TRAMPOLINE(.code.words = { 0xe8410018, 0x38000001, 0x44000002 }, .size = 12, \
		      .kind = MC_THREAD_EXIT)

/* A function has two entries here, and libc's own calls use the second. */
#define MC_ARCH_CANNOT_JUMP

#endif /* MC_UNWIND_ARCH_PPC64_H */
