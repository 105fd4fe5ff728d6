/* SPDX-License-Identifier: MIT */
/* Decodes the few MIPS instructions that make frames and leave functions, at either word size. */
#ifndef MC_UNWIND_MIPS_DECODE_H
#define MC_UNWIND_MIPS_DECODE_H

#include "unwind/mips.h"

enum mc_mips_op {
	MIPS_OTHER,
	MIPS_OUTSIDE,	   /* the address isn't in the code */
	MIPS_ADD_CONSTANT, /* to = from + constant; also move, li and lui */
	MIPS_OR_CONSTANT,
	MIPS_ADD, /* to = from + other */
	MIPS_SUBTRACT,
	MIPS_LOAD,  /* to = from[constant] */
	MIPS_STORE, /* from[constant] = to */
	/* The instruction after each of these runs first. */
	MIPS_CALL,
	MIPS_BRANCH, /* perhaps to its own address + constant */
	MIPS_JUMP,
	MIPS_JUMP_REGISTER, /* to from */
};

struct mc_mips_instruction {
	uint8_t op;
	uint8_t to;
	uint8_t from;
	uint8_t other;
	int32_t constant;
};

struct mc_mips_instruction mc_mips_decode(const struct mc_cfi_section *code, uintptr_t address);

/* The constants that registers were last given, which is how large frames are sized. */
struct mc_mips_constants {
	uint32_t known;
	uint32_t values[32];
};

void mc_mips_track(struct mc_mips_constants *constants, struct mc_mips_instruction instruction);

/* Whether the instruction sets `to` to `from` plus a known amount. */
bool mc_mips_amount(const struct mc_mips_constants *constants,
		    struct mc_mips_instruction instruction, uint32_t *amount);

static inline bool mc_mips_writes(struct mc_mips_instruction instruction, unsigned int number)
{
	return instruction.op >= MIPS_ADD_CONSTANT && instruction.op <= MIPS_LOAD &&
	       instruction.to == number;
}

#endif /* MC_UNWIND_MIPS_DECODE_H */
