/* SPDX-License-Identifier: MIT */
#ifndef MC_UNWIND_ARCH_ARM64_H
#define MC_UNWIND_ARCH_ARM64_H

#include <sys/auxv.h>

#define MC_ARCH_NAME "arm64"
#define MC_ARCH_HAS_RULES 1

#define MC_ARCH_REGISTERS 32
#define MC_ARCH_SP 31
#define MC_ARCH_LINK 30
#define MC_ARCH_FP 29

#define MC_ARCH_SAMPLE_MASK 0x1ffffffffULL
#define MC_ARCH_SAMPLE_ORDER 0, MC_1_TO_15, MC_16_TO_25, 26, 27, 28, 29, 30, 31, MC_PC

#define MC_ARCH_CALLER_FP() (*(uintptr_t *)__builtin_frame_address(0))

#define MC_ARCH_CAPTURE(values)                                                     \
	__asm__ volatile(".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n" \
			 "str x\\n, [%0, \\n*8]\n"                                  \
			 ".endr\n"                                                  \
			 "mov x9, sp\n"                                             \
			 "str x9, [%0, 31*8]\n"                                     \
			 "adr x9, .\n"                                              \
			 "str x9, [%0, 33*8]\n"                                     \
			 :                                                          \
			 : "r"(values)                                              \
			 : "x9", "memory")

/* xpaclri strips a pointer's authentication code, and does nothing on CPUs that have none. */
static inline uintptr_t mc_arch_strip(uintptr_t pc)
{
	register uintptr_t link __asm__("x30") = pc;

	__asm__("hint 7" : "+r"(link));
	return link;
}

#define MC_ARCH_CODE_ADDRESS(pc) mc_arch_strip(pc)

/* SVE's pseudo-register VG: the 64-bit granules in a vector, or 0 if the CPU has no SVE. */
#define MC_ARCH_VECTOR_LENGTH_NUMBER 46

static inline uintptr_t mc_arch_vector_length(void)
{
	if (getauxval(AT_HWCAP) & HWCAP_SVE) {
		register uintptr_t granules __asm__("x0");

		__asm__ volatile(".inst 0x04e0e3e0" : "=r"(granules)); /* cntd x0 */
		return granules;
	}
	return 0;
}

/* mov x8, #139; svc #0 */
#define MC_ARCH_TRAMPOLINES                                                                    \
	MC_TRAMPOLINE(.code.words = { 0xd2801168, 0xd4000001 }, .size = 8, .stride = 8,        \
		      .registers = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs), \
		      .pc = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.pc))

static inline size_t mc_arch_write_jump(void *code, uintptr_t from, uintptr_t to)
{
	const uint32_t bti_c = 0xd503245f, paciasp = 0xd503233f, pacibsp = 0xd503237f;
	uint32_t first = *(const uint32_t *)from;
	uint8_t *start = code, *next = code;

	if (first == bti_c || first == paciasp || first == pacibsp)
		next = mc_emit(next, bti_c, 4);
	next = mc_emit(next, 0x58000050, 4); /* ldr x16, .+8 */
	next = mc_emit(next, 0xd61f0200, 4); /* br x16 */
	return mc_emit(next, to, 8) - start;
}

#define MC_ARCH_MOVES_CODE

/* Only hints, stp, and arithmetic other than adr are moved. */
static inline size_t mc_arch_movable_bytes(const uint8_t *code, size_t least)
{
	for (size_t i = 0; i < least / 4; i++) {
		uint32_t word = ((const uint32_t *)code)[i];
		bool hint = (word & 0xfffff01f) == 0xd503201f,
		     pair = (word & 0x3a000000) == 0x28000000;
		bool immediate = (word & 0x1c000000) == 0x10000000 && (word & 0x03000000);

		if (!hint && !pair && !immediate && (word & 0x0e000000) != 0x0a000000)
			return 0;
	}
	return least;
}

#endif /* MC_UNWIND_ARCH_ARM64_H */
