/* SPDX-License-Identifier: MIT */
/*
 * Picks this CPU's file. Each one gives:
 *
 * MC_ARCH_NAME
 * MC_ARCH_HAS_RULES
 *	1 if the CPU's unwind rules are read here, 0 if libgcc walks and no walk is provable.
 * size_t mc_arch_write_jump(void *code, uintptr_t from, uintptr_t to), or MC_ARCH_CANNOT_JUMP
 *	Writes into code at most MC_ARCH_JUMP_MAX bytes that, copied over the entry of the function
 *	at from, make it jump to the C function at to. Returns their number, or 0 if it can't.
 * size_t mc_arch_movable_bytes(const uint8_t *code, size_t least), if MC_ARCH_MOVES_CODE
 *	The length of the first whole instructions that cover so many bytes, or 0 unless each is
 *	known to do the same at any address.
 *
 * A CPU with rules also describes its registers; arch/x86_64.h explains each definition.
 */
#ifndef MC_UNWIND_ARCH_H
#define MC_UNWIND_ARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MC_ARCH_JUMP_MAX 24

#define MC_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A walk keeps DWARF registers 0 to 31 in columns of the same number, and then these. */
enum {
	MC_LINK = 32,
	MC_PC,
	MC_COLUMNS
};

#define MC_1_TO_15 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define MC_16_TO_25 16, 17, 18, 19, 20, 21, 22, 23, 24, 25

enum mc_trampoline_kind {
	MC_SIGNAL_RETURN,
	MC_THREAD_EXIT,	 /* where clone's call returns */
	MC_CONTEXT_EXIT, /* what makecontext plants as a return address */
};

/*
 * Code of the kernel's or glibc's that is returned to, and that no table describes. A signal's says
 * where the interrupted registers are, from its own sp.
 */
struct mc_trampoline {
	union {
		uint8_t bytes[12];
		uint32_t words[3];
	} code;
	uint8_t size;
	uint8_t kind;
	int8_t stride; /* from one DWARF register to the next */
	uint16_t registers;
	uint16_t pc;
	uint16_t link; /* if it has a column of its own */
};

/* An entry of MC_ARCH_TRAMPOLINES. */
#define MC_TRAMPOLINE(...) { __VA_ARGS__ },

#define MC_RETURN_ADDRESS() ((uintptr_t)__builtin_extract_return_addr(__builtin_return_address(0)))

/* Appends a little-endian number to the code. */
static inline uint8_t *mc_emit(uint8_t *code, uint64_t value, unsigned int size)
{
	for (unsigned int i = 0; i < size; i++)
		*code++ = value >> 8 * i;
	return code;
}

#if defined(MC_GENERIC_ARCH)
#include "unwind/arch/generic.h"
#elif defined(__x86_64__) && defined(__LP64__)
#include "unwind/arch/x86_64.h"
#elif defined(__i386__)
#include "unwind/arch/i386.h"
#elif defined(__riscv) && __riscv_xlen == 64
#include "unwind/arch/riscv64.h"
#elif defined(__clang__) /* on the other CPUs, its __builtin_dwarf_cfa() isn't the CFA */
#include "unwind/arch/generic.h"
#elif defined(__aarch64__) && defined(__LP64__) && defined(__AARCH64EL__)
#include "unwind/arch/arm64.h"
#elif defined(__arm__) && (defined(__thumb2__) || !defined(__thumb__))
#include "unwind/arch/arm.h"
#elif defined(__mips__) && _MIPS_SIM != _ABIN32 && __mips_isa_rev < 6
#include "unwind/arch/mips.h"
#elif defined(__powerpc64__) && _CALL_ELF == 2
#include "unwind/arch/ppc64.h"
#elif defined(__s390x__)
#include "unwind/arch/s390x.h"
#else
#include "unwind/arch/generic.h"
#endif

#ifdef MC_ARCH_CANNOT_JUMP
static inline size_t mc_arch_write_jump(void *code, uintptr_t from, uintptr_t to)
{
	(void)code, (void)from, (void)to;
	return 0;
}
#endif

#ifndef MC_ARCH_MOVES_CODE
#define mc_arch_movable_bytes(code, least) ((void)(code), (void)(least), (size_t)0)
#endif

/* A code address without the bits that a CPU keeps in return addresses. */
#ifndef MC_ARCH_CODE_ADDRESS
#define MC_ARCH_CODE_ADDRESS(pc) (pc)
#endif

/* The column in which a call leaves its return address, or the pointer to it. */
#ifndef MC_ARCH_LINK
#define MC_ARCH_LINK MC_ARCH_SP
#endif

/* How far the CFA is above the caller's stack pointer. */
#ifndef MC_ARCH_CFA_BIAS
#define MC_ARCH_CFA_BIAS 0
#endif

#ifndef MC_ARCH_CALLER_SP
#define MC_ARCH_CALLER_SP() ((uintptr_t)__builtin_dwarf_cfa() - MC_ARCH_CFA_BIAS)
#endif

/* It is 0 where it can't be had cheaply. */
#ifndef MC_ARCH_CALLER_FP
#define MC_ARCH_CALLER_FP() 0
#endif

/* The caller of the function in whose body this is expanded, which must not be inlined. */
#define MC_CALLER_FRAME() \
	((struct mc_regs){ MC_RETURN_ADDRESS(), MC_ARCH_CALLER_SP(), MC_ARCH_CALLER_FP() })

#endif /* MC_UNWIND_ARCH_H */
