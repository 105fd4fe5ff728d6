/* SPDX-License-Identifier: MIT */
/*
 * MIPS code is compiled without unwind tables by default, so its frames are found from .pdr and
 * from its instructions. Addresses here are the file's.
 */
#ifndef MC_UNWIND_MIPS_H
#define MC_UNWIND_MIPS_H

#include "unwind/cfi.h"

enum {
	MC_MIPS_T9 = 25,
	MC_MIPS_GP = 28,
	MC_MIPS_SP,
	MC_MIPS_FP,
	MC_MIPS_RA
};

/* A function's frame once its prologue has run. Saved registers lie under the CFA; 0 is unsaved. */
struct mc_mips_frame {
	unsigned int base; /* sp or fp */
	int32_t size;
	int32_t ra_offset;
	int32_t fp_offset;
};

struct mc_mips_module {
	struct mc_cfi_section code;
	/* Gives the .pdr record of the last function that starts at or before the address. */
	const uint8_t *(*find_record)(void *context, uintptr_t address);
	void *context;
};

/* The assembler describes each function's frame in .pdr, and strip leaves that section. */
#define MC_PDR_SIZE 32

static inline uintptr_t mc_pdr_start(struct mc_bytes pdr, size_t offset)
{
	return pdr.size - offset < MC_PDR_SIZE ? 0 : mc_native_u32(pdr.data + offset);
}

/* The frame of the function that makes the call at this address, by .pdr or by its prologue. */
bool mc_mips_frame_at_call(const struct mc_mips_module *module, uintptr_t call,
			   struct mc_mips_frame *frame);

/* The pc is a return address unless the frame was interrupted. */
bool mc_mips_row(const struct mc_mips_module *module, uintptr_t pc, bool interrupted,
		 struct mc_cfi_row *row);

bool mc_mips_is_return_address(const struct mc_cfi_section *code, uintptr_t pc);

/* The few instructions that make frames and leave functions. */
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

#endif /* MC_UNWIND_MIPS_H */
