/* SPDX-License-Identifier: MIT */
/* The o32 and n64 ABIs, in either byte order. */
#ifndef MC_UNWIND_ARCH_MIPS_H
#define MC_UNWIND_ARCH_MIPS_H

#define MC_ARCH_NAME "MIPS"
#define MC_ARCH_HAS_RULES 1
#define MC_ARCH_SCANS_MIPS_CODE

#define MC_ARCH_REGISTERS 32
#define MC_ARCH_SP 29
#define MC_ARCH_LINK 31
#define MC_ARCH_FP 30

/* $26 and $27 are the kernel's. */
#define MC_ARCH_SAMPLE_MASK 0xf3ffffffULL
#define MC_ARCH_SAMPLE_ORDER MC_PC, MC_1_TO_15, MC_16_TO_25, 28, 29, 30, 31

/* No chain of frame pointers exists here, so hooks are compiled to leave $fp alone. */
static inline __attribute__((always_inline)) uintptr_t mc_arch_caller_fp(void)
{
	uintptr_t fp = 0;

#ifdef MC_FIXED_FP
	__asm__ volatile("move %0, $30" : "=r"(fp));
#endif
	return fp;
}

#define MC_ARCH_CALLER_FP() mc_arch_caller_fp()

#if _MIPS_SIM == _ABI64
#define MC_MIPS_STORE(from, column) "sd " from ", " column "*8(%0)\n"
#else
#define MC_MIPS_STORE(from, column) "sw " from ", " column "*4(%0)\n"
#endif

#define MC_ARCH_CAPTURE(values)                                                                \
	__asm__ volatile(".irp n, 16, 17, 18, 19, 20, 21, 22, 23, 28, 29, 30\n" MC_MIPS_STORE( \
				 "$\\n", "\\n") ".endr\n"                                      \
						"bal 1f\n"                                     \
						"1:" MC_MIPS_STORE("$31", "33")                \
			 :                                                                     \
			 : "r"(values)                                                         \
			 : "$31", "memory")

/* A signal context has 8 bytes for each register, and follows 24 bytes of the kernel's. */
#define MC_MIPS_CONTEXT(field)              \
	(24 + offsetof(mcontext_t, field) + \
	 (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) * (8 - sizeof(long)))

/* li $v0, number; syscall */
#define MC_MIPS_TRAMPOLINE(number, skipped)                                                        \
	MC_TRAMPOLINE(.code.words = { 0x24020000 | (number), 0x0000000c }, .size = 8, .stride = 8, \
		      .registers = (skipped) + MC_MIPS_CONTEXT(gregs),                             \
		      .pc = (skipped) + MC_MIPS_CONTEXT(pc))

#define MC_MIPS_INFO (sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext))

/* move $gp, $s1; beqz $s0, exit; move $a0, $zero */
#define MC_MIPS_CONTEXT_EXIT(skip)                                                               \
	MC_TRAMPOLINE(.code.words = { 0x0220e025, 0x12000000 | (skip), 0x00002025 }, .size = 12, \
		      .kind = MC_CONTEXT_EXIT)

#if _MIPS_SIM == _ABI64
#define MC_ARCH_TRAMPOLINES MC_MIPS_TRAMPOLINE(5211, MC_MIPS_INFO) MC_MIPS_CONTEXT_EXIT(6)
#else
#define MC_ARCH_TRAMPOLINES \
	MC_MIPS_TRAMPOLINE(4119, 0) MC_MIPS_TRAMPOLINE(4193, MC_MIPS_INFO) MC_MIPS_CONTEXT_EXIT(7)
#endif

/* The function finds its globals from $t9, which must hold its address. */
static inline size_t mc_arch_write_jump(void *code, uintptr_t from, uintptr_t to)
{
	const uint32_t lui = 0x3c190000, ori = 0x37390000, dsll_16 = 0x0019cc38, jump = 0x03200009;
	struct __attribute__((packed, may_alias)) {
		uint32_t bits;
	} *start = code, *next = code;
	uint64_t wide = to;

	/* An odd address is MIPS16 or microMIPS code, and lui would extend a set top bit. */
	if (from & 1 || wide >> 47)
		return 0;
	if (sizeof(to) == 8) {
		(next++)->bits = lui | wide >> 32;
		(next++)->bits = ori | (uint16_t)(to >> 16);
		(next++)->bits = dsll_16;
	} else {
		(next++)->bits = lui | to >> 16;
	}
	(next++)->bits = ori | (uint16_t)to;
	(next++)->bits = jump;
	(next++)->bits = 0; /* the delay slot */
	return 4 * (next - start);
}

#endif /* MC_UNWIND_ARCH_MIPS_H */
