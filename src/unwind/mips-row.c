/* SPDX-License-Identifier: MIT */
/*
 * The row of a MIPS frame that has no unwind table.
 *
 * An interrupted function may be anywhere: before its prologue, or half way through an epilogue.
 * Any path forward from there leads to a return or to a call, and at both the frame is known. So
 * one path is followed, noting what it does to $sp, $fp and $ra.
 */
#include "unwind/mips.h"

#define PATHS 16
#define LONGEST_PATH 256

/* A value, or a place on the stack, in terms of a register as it was at the interruption. */
struct place {
	unsigned int base;
	uint32_t offset;
};

/* What the path did first with the stack slot of $fp or $ra. */
struct slot {
	enum {
		UNTOUCHED,
		STORED,
		LOADED
	} fate;
	struct place place;
};

struct path {
	struct place sp;
	struct place fp;
	struct slot fp_slot;
	struct slot ra_slot;
	struct mc_mips_constants constants;
};

#define UNKNOWN_BASE 0

static void make_row(const struct mc_mips_frame *frame, struct mc_cfi_row *row)
{
	mc_row_start(row, frame->base, MC_MIPS_RA);
	row->cfa.value = frame->size;
	if (frame->ra_offset)
		mc_rule_set(&row->rules[MC_MIPS_RA], MC_AT_OFFSET, frame->ra_offset);
	if (frame->fp_offset)
		mc_rule_set(&row->rules[MC_MIPS_FP], MC_AT_OFFSET, frame->fp_offset);
	/* The frame says nothing of the other saved registers, and no later rule may trust them. */
	for (unsigned int column = 16; column < 24; column++)
		mc_rule_set(&row->rules[column], MC_UNDEFINED, 0);
}

static struct place result_of(const struct path *path, struct mc_mips_instruction instruction)
{
	struct place place = instruction.from == MC_MIPS_SP ? path->sp : path->fp;
	uint32_t amount;

	if ((instruction.from != MC_MIPS_SP && instruction.from != MC_MIPS_FP) ||
	    !mc_mips_amount(&path->constants, instruction, &amount))
		return (struct place){ UNKNOWN_BASE, 0 };
	place.offset += amount;
	return place;
}

static void execute(struct path *path, struct mc_mips_instruction instruction)
{
	struct slot *slot = instruction.to == MC_MIPS_RA ? &path->ra_slot : &path->fp_slot;

	if ((instruction.op == MIPS_LOAD || instruction.op == MIPS_STORE) &&
	    instruction.to >= MC_MIPS_FP && instruction.from == MC_MIPS_SP &&
	    slot->fate != STORED && (instruction.op == MIPS_LOAD || slot->fate == UNTOUCHED)) {
		slot->fate = instruction.op == MIPS_LOAD ? LOADED : STORED;
		slot->place =
			(struct place){ path->sp.base, path->sp.offset + instruction.constant };
	}
	if (mc_mips_writes(instruction, MC_MIPS_SP))
		path->sp = result_of(path, instruction);
	else if (mc_mips_writes(instruction, MC_MIPS_FP))
		path->fp = result_of(path, instruction);
	mc_mips_track(&path->constants, instruction);
}

static bool offset_at_return(const struct path *path, const struct slot *slot, int32_t *offset)
{
	*offset = slot->fate == LOADED ? slot->place.offset - path->sp.offset : 0;
	return slot->fate != LOADED || slot->place.base == path->sp.base;
}

static bool frame_from_return(const struct path *path, struct mc_mips_frame *frame)
{
	frame->base = path->sp.base;
	frame->size = path->sp.offset;
	return frame->base != UNKNOWN_BASE &&
	       offset_at_return(path, &path->ra_slot, &frame->ra_offset) &&
	       offset_at_return(path, &path->fp_slot, &frame->fp_offset);
}

/* Whether the path stored a register in its own slot, rather than spilling some other value. */
static bool saved_on_path(const struct slot *slot, const struct mc_mips_frame *frame,
			  int32_t offset)
{
	return slot->fate == STORED && slot->place.base == frame->base &&
	       slot->place.offset == (uint32_t)frame->size + offset;
}

static bool frame_from_call(const struct mc_mips_module *module, const struct path *path,
			    uintptr_t call, struct mc_mips_frame *frame)
{
	struct place base;

	if (!mc_mips_frame_at_call(module, call, frame))
		return false;
	base = frame->base == MC_MIPS_SP ? path->sp : path->fp;
	frame->base = base.base;
	frame->size += base.offset;
	if (saved_on_path(&path->ra_slot, frame, frame->ra_offset))
		frame->ra_offset = 0;
	if (saved_on_path(&path->fp_slot, frame, frame->fp_offset))
		frame->fp_offset = 0;
	return base.base != UNKNOWN_BASE;
}

/* The seed decides which branches are taken; 0 takes none. */
static bool follow_path(const struct mc_mips_module *module, uintptr_t pc, uint32_t seed,
			struct mc_mips_frame *frame)
{
	struct path path;

	path.sp = (struct place){ MC_MIPS_SP, 0 };
	path.fp = (struct place){ MC_MIPS_FP, 0 };
	path.fp_slot.fate = path.ra_slot.fate = UNTOUCHED;
	path.constants.known = 0;
	for (unsigned int steps = 0; steps < LONGEST_PATH; steps++) {
		struct mc_mips_instruction instruction = mc_mips_decode(&module->code, pc);

		if (instruction.op == MIPS_OUTSIDE)
			return false;
		if (instruction.op < MIPS_CALL) {
			execute(&path, instruction);
			pc += 4;
			continue;
		}
		execute(&path, mc_mips_decode(&module->code, pc + 4));
		if (instruction.op == MIPS_CALL)
			return frame_from_call(module, &path, pc, frame);
		if (instruction.op == MIPS_JUMP_REGISTER) /* a return, a tail call or a switch */
			return (instruction.from == MC_MIPS_RA || instruction.from == MC_MIPS_T9) &&
			       frame_from_return(&path, frame);
		seed *= 0x9e3779b1;
		pc += instruction.op == MIPS_JUMP || seed >> 31 ? instruction.constant : 8;
	}
	return false;
}

bool mc_mips_row(const struct mc_mips_module *module, uintptr_t pc, bool interrupted,
		 struct mc_cfi_row *row)
{
	struct mc_mips_frame frame;
	bool found = !interrupted && mc_mips_frame_at_call(module, pc - 8, &frame);

	for (uint32_t seed = 0; interrupted && !found && seed < PATHS; seed++)
		found = follow_path(module, pc, seed, &frame);
	if (found)
		make_row(&frame, row);
	return found;
}
