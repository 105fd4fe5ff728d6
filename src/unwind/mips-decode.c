/* SPDX-License-Identifier: MIT */
/* Decodes the few MIPS instructions that make frames and leave functions, at either word size. */
#include "unwind/mips.h"

#include "unwind/module.h"

#define MAKE(...) ((struct mc_mips_instruction){ __VA_ARGS__ })

static struct mc_mips_instruction decode_special(uint32_t word)
{
	uint8_t rs = word >> 21 & 31, rt = word >> 16 & 31, rd = word >> 11 & 31;

	switch (word & 63) {
	case 0x08: /* jr */
	case 0x09: /* jalr */
		return MAKE(.op = rd ? MIPS_CALL : MIPS_JUMP_REGISTER, .from = rs);
	case 0x25: /* or */
		return MAKE(.op = rt ? MIPS_OTHER : MIPS_ADD_CONSTANT, .to = rd, .from = rs);
	case 0x21:		    /* addu */
	case 0x2d:		    /* daddu */
		if (rt == rd && rs) /* so that the register that changes is `from` */
			return MAKE(.op = MIPS_ADD, .to = rd, .from = rt, .other = rs);
		return MAKE(.op = rt ? MIPS_ADD : MIPS_ADD_CONSTANT, .to = rd, .from = rs,
			    .other = rt);
	case 0x23: /* subu */
	case 0x2f: /* dsubu */
		return MAKE(.op = MIPS_SUBTRACT, .to = rd, .from = rs, .other = rt);
	default:
		return MAKE(.op = MIPS_OTHER);
	}
}

static struct mc_mips_instruction decode(uint32_t word, uintptr_t address)
{
	uint8_t rs = word >> 21 & 31, rt = word >> 16 & 31;
	int32_t immediate = (int16_t)word, distance = 4 + 4 * immediate;

	switch (word >> 26) {
	case 0x00:
		return decode_special(word);
	case 0x01: /* bltz, bgez and bal, with their likely forms; and traps */
		if (rt & 0x0c)
			break;
		return MAKE(.op = rt & 0x10	  ? MIPS_CALL
				  : rt & 1 && !rs ? MIPS_JUMP
						  : MIPS_BRANCH,
			    .constant = distance);
	case 0x02: /* j */
		return MAKE(.op = MIPS_JUMP,
			    .constant = (word << 2 & 0x0ffffffc) - (address & 0x0ffffffc));
	case 0x03: /* jal */
	case 0x1d: /* jalx */
		return MAKE(.op = MIPS_CALL);
	case 0x04: /* beq, which is also b */
		return MAKE(.op = rs == rt ? MIPS_JUMP : MIPS_BRANCH, .constant = distance);
	case 0x05 ... 0x07:
	case 0x14 ... 0x17:
		return MAKE(.op = MIPS_BRANCH, .constant = distance);
	case 0x11: /* the floating-point unit's, with bc1f and bc1t */
		return MAKE(.op = rs == 8 ? MIPS_BRANCH : MIPS_OTHER, .constant = distance);
	case 0x09: /* addiu */
	case 0x19: /* daddiu */
		return MAKE(.op = MIPS_ADD_CONSTANT, .to = rt, .from = rs, .constant = immediate);
	case 0x0d: /* ori */
		return MAKE(.op = MIPS_OR_CONSTANT, .to = rt, .from = rs,
			    .constant = (uint16_t)word);
	case 0x0f: /* lui */
		return MAKE(.op = MIPS_ADD_CONSTANT, .to = rt, .constant = word << 16);
	case 0x23: /* lw */
	case 0x37: /* ld */
		return MAKE(.op = MIPS_LOAD, .to = rt, .from = rs, .constant = immediate);
	case 0x2b: /* sw */
	case 0x3f: /* sd */
		return MAKE(.op = MIPS_STORE, .to = rt, .from = rs, .constant = immediate);
	}
	return MAKE(.op = MIPS_OTHER);
}

struct mc_mips_instruction mc_mips_decode(const struct mc_cfi_section *code, uintptr_t address)
{
	struct mc_bytes word = mc_bytes_part(code->bytes, address - code->address, 4);

	return word.size ? decode(mc_native_u32(word.data), address) : MAKE(.op = MIPS_OUTSIDE);
}

static bool value_of(const struct mc_mips_constants *constants, unsigned int number,
		     uint32_t *value)
{
	if (number && !(constants->known >> number & 1))
		return false;
	*value = number ? constants->values[number] : 0;
	return true;
}

bool mc_mips_amount(const struct mc_mips_constants *constants,
		    struct mc_mips_instruction instruction, uint32_t *amount)
{
	*amount = instruction.constant;
	if (instruction.op != MIPS_ADD && instruction.op != MIPS_SUBTRACT)
		return instruction.op == MIPS_ADD_CONSTANT;
	if (!value_of(constants, instruction.other, amount))
		return false;
	if (instruction.op == MIPS_SUBTRACT)
		*amount = -*amount;
	return true;
}

void mc_mips_track(struct mc_mips_constants *constants, struct mc_mips_instruction instruction)
{
	uint32_t value, amount;
	bool known;

	if (!mc_mips_writes(instruction, instruction.to))
		return;
	known = value_of(constants, instruction.from, &value);
	constants->known &= ~(1U << instruction.to);
	if (known && instruction.op == MIPS_OR_CONSTANT)
		value |= instruction.constant;
	else if (known && mc_mips_amount(constants, instruction, &amount))
		value += amount;
	else
		return;
	constants->values[instruction.to] = value;
	constants->known |= 1U << instruction.to;
}

bool mc_mips_is_return_address(const struct mc_cfi_section *code, uintptr_t pc)
{
	return mc_mips_decode(code, pc - 8).op == MIPS_CALL;
}
