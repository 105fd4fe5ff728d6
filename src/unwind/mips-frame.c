/* SPDX-License-Identifier: MIT */
/* A MIPS function's frame when it calls: from its .pdr record, else from its prologue. */
#include "unwind/mips.h"

#define LARGEST_FUNCTION (256 << 10)
#define LONGEST_PROLOGUE 512

enum {
	PDR_START,
	PDR_MASK,
	PDR_SAVE_OFFSET,
	PDR_FRAME_SIZE = 5,
	PDR_BASE
};

static uint32_t field(const uint8_t *record, unsigned int index)
{
	return mc_native_u32(record + 4 * index);
}

/* Position-independent functions start by adding their own address to $gp. */
static bool sets_up_gp(struct mc_mips_instruction instruction)
{
	return instruction.op == MIPS_ADD && instruction.to == MC_MIPS_GP &&
	       instruction.other == MC_MIPS_T9;
}

/* A record gives no size, so a later function that has none of its own must be told by its code. */
static bool is_one_function(const struct mc_cfi_section *code, uintptr_t start, uintptr_t call)
{
	unsigned int entries = 0;

	if (call - start > LARGEST_FUNCTION)
		return false;
	for (uintptr_t offset = 0; offset < call - start && entries < 2; offset += 4)
		entries += sets_up_gp(mc_mips_decode(code, start + offset));
	return entries < 2;
}

/* Registers are saved downwards from the highest, which is $ra; $fp is next. */
static bool read_record(const struct mc_cfi_section *code, const uint8_t *record, uintptr_t call,
			struct mc_mips_frame *frame)
{
	uint32_t mask = field(record, PDR_MASK);

	frame->base = field(record, PDR_BASE);
	frame->size = field(record, PDR_FRAME_SIZE);
	frame->ra_offset = field(record, PDR_SAVE_OFFSET);
	frame->fp_offset = mask >> MC_MIPS_FP & 1 ? frame->ra_offset - sizeof(uintptr_t) : 0;
	return mask >> MC_MIPS_RA && (frame->base == MC_MIPS_SP || frame->base == MC_MIPS_FP) &&
	       frame->size > 0 && frame->ra_offset < 0 && frame->ra_offset >= -frame->size &&
	       is_one_function(code, field(record, PDR_START), call);
}

static bool saves(struct mc_mips_instruction instruction, unsigned int number)
{
	return instruction.op == MIPS_STORE && instruction.to == number &&
	       instruction.from == MC_MIPS_SP;
}

static bool opens_frame(struct mc_mips_instruction instruction)
{
	return instruction.op == MIPS_ADD_CONSTANT && instruction.to == MC_MIPS_SP &&
	       instruction.from == MC_MIPS_SP && instruction.constant < 0;
}

/* Searches backwards for the instruction that opens the frame in which $ra is then saved. */
static bool find_prologue(const struct mc_cfi_section *code, uintptr_t call, uintptr_t *prologue)
{
	bool saved = false;

	for (uintptr_t back = 4; back <= LARGEST_FUNCTION; back += 4) {
		struct mc_mips_instruction instruction = mc_mips_decode(code, call - back);

		*prologue = call - back;
		saved |= saves(instruction, MC_MIPS_RA);
		if (saved && opens_frame(instruction))
			return true;
		/* Only o32 is sure to set $gp up before all else. */
		if (instruction.op == MIPS_OUTSIDE ||
		    (sizeof(uintptr_t) == 4 && sets_up_gp(instruction)))
			return false;
	}
	return false;
}

/* Applies an instruction of the straight code that follows the frame's opening. */
static bool change_frame(struct mc_mips_frame *frame, const struct mc_mips_constants *constants,
			 struct mc_mips_instruction instruction)
{
	uint32_t amount;

	if (frame->base == MC_MIPS_FP || instruction.from != MC_MIPS_SP)
		return true;
	if (mc_mips_writes(instruction, MC_MIPS_SP)) {
		if (!mc_mips_amount(constants, instruction, &amount))
			return false;
		if ((int32_t)amount < 0) /* otherwise it is the delay slot of an early return */
			frame->size -= amount;
	} else if (instruction.op == MIPS_ADD_CONSTANT && instruction.to == MC_MIPS_FP &&
		   !instruction.constant) {
		frame->base = MC_MIPS_FP;
	}
	return true;
}

static bool read_prologue(const struct mc_cfi_section *code, uintptr_t prologue, uintptr_t call,
			  struct mc_mips_frame *frame)
{
	struct mc_mips_constants constants;
	uintptr_t straight = call - prologue + 4;

	constants.known = 0;
	*frame = (struct mc_mips_frame){ .base = MC_MIPS_SP };
	for (uintptr_t offset = 0; offset <= call - prologue + 4 && offset < LONGEST_PROLOGUE;
	     offset += 4) {
		struct mc_mips_instruction instruction = mc_mips_decode(code, prologue + offset);

		if (instruction.op >= MIPS_CALL && offset < straight)
			straight = offset + 4;
		if (offset <= straight && !change_frame(frame, &constants, instruction))
			return false;
		if (saves(instruction, MC_MIPS_RA) && !frame->ra_offset)
			frame->ra_offset = instruction.constant - (uint32_t)frame->size;
		if (saves(instruction, MC_MIPS_FP) && !frame->fp_offset)
			frame->fp_offset = instruction.constant - (uint32_t)frame->size;
		mc_mips_track(&constants, instruction);
	}
	return frame->ra_offset < 0 && frame->size > 0;
}

bool mc_mips_frame_at_call(const struct mc_mips_module *module, uintptr_t call,
			   struct mc_mips_frame *frame)
{
	const uint8_t *record = module->find_record(module->context, call);
	uintptr_t prologue;

	if (record && read_record(&module->code, record, call, frame))
		return true;
	/* A record's start also bounds the search, unless it is some earlier function's. */
	return find_prologue(&module->code, call, &prologue) &&
	       (!record || prologue >= field(record, PDR_START)) &&
	       read_prologue(&module->code, prologue, call, frame);
}
