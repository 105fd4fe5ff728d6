/* SPDX-License-Identifier: MIT */
#ifndef MC_UNWIND_ARCH_X86_64_H
#define MC_UNWIND_ARCH_X86_64_H

#define MC_ARCH_NAME "x86-64"
#define MC_ARCH_HAS_RULES 1

/* A saved register's word under the stack pointer has been popped back into the register. */
#define MC_ARCH_POPS_REGISTERS

/* The walk follows DWARF registers 0 to MC_ARCH_REGISTERS - 1, among them these two. */
#define MC_ARCH_REGISTERS 16
#define MC_ARCH_SP 7
#define MC_ARCH_FP 6
#define MC_ARCH_PC_NUMBER 16

/* perf_event's sample_regs_user, and the DWARF register that each of its bits selects. */
#define MC_ARCH_SAMPLE_MASK 0xff01ffULL
#define MC_ARCH_SAMPLE_ORDER 0, 3, 2, 1, 4, 5, 6, 7, MC_PC, 8, 9, 10, 11, 12, 13, 14, 15

/* Asking for the frame's address makes the compiler save the caller's %rbp there. */
#define MC_ARCH_CALLER_FP() (*(uintptr_t *)__builtin_frame_address(0))

/* Stores the pc, the stack pointer and the callee-saved registers, each in its column. */
#define MC_ARCH_CAPTURE(values)                     \
	__asm__ volatile("mov %%rbx, 3*8(%0)\n"     \
			 "mov %%rbp, 6*8(%0)\n"     \
			 "mov %%rsp, 7*8(%0)\n"     \
			 ".irp n, 12, 13, 14, 15\n" \
			 "mov %%r\\n, \\n*8(%0)\n"  \
			 ".endr\n"                  \
			 "lea 0(%%rip), %%rax\n"    \
			 "mov %%rax, 33*8(%0)\n"    \
			 :                          \
			 : "D"(values)              \
			 : "rax", "memory")

static inline size_t mc_arch_write_jump(void *code, uintptr_t from, uintptr_t to)
{
	const uint32_t endbr64 = 0xfa1e0ff3;
	uint8_t *start = code, *next = code;
	intptr_t distance;

	if (((const struct __attribute__((packed)) { uint32_t word; } *)from)->word == endbr64)
		next = mc_emit(next, endbr64, 4);
	distance = to - (from + (next - start) + 5);
	if (distance == (int32_t)distance)
		return mc_emit(mc_emit(next, 0xe9, 1), distance, 4) - start; /* jmp to */
	return mc_emit(mc_emit(next, 0x25ff, 6), to, 8) - start;	     /* jmp *0(%rip) */
}

/* It knows the few instructions that begin a wrapper of a system call. */
static inline size_t mc_arch_instruction_size(const uint8_t *code)
{
	size_t prefix = (code[0] & 0xf0) == 0x40;
	uint8_t opcode = code[prefix], registers_only = (code[prefix + 1] & 0xc0) == 0xc0;

	if (code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e) /* endbr64 */
		return 4;
	if ((opcode & 0xf8) == 0x50) /* push a register */
		return prefix + 1;
	if (opcode == 0x6a) /* push a byte */
		return prefix + 2;
	if (registers_only && (opcode == 0x31 || opcode == 0x63 || opcode == 0x89)) /* xor, mov */
		return prefix + 2;
	return registers_only && opcode == 0x83 ? prefix + 3 : 0; /* sub */
}

#define MC_ARCH_MOVES_CODE

static inline size_t mc_arch_movable_bytes(const uint8_t *code, size_t least)
{
	size_t size = 0, next;

	while (size < least && (next = mc_arch_instruction_size(code + size)))
		size += next;
	return size < least ? 0 : size;
}

#endif /* MC_UNWIND_ARCH_X86_64_H */
