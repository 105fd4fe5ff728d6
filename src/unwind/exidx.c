/* SPDX-License-Identifier: MIT */
/* The ARM EHABI's unwind tables: .ARM.exidx and .ARM.extab. */

#include "unwind/module.h"

enum {
	SP = 13,
	LR,
	PC
};

#define ENTRY_SIZE 8
#define CANNOT_UNWIND 1
#define COMPACT 0x80000000U
#define FINISH 0xb0

/* The instructions are the bytes of a run of words, from each word's highest to its lowest. */
struct program {
	struct mc_cursor words;
	uint32_t word;
	unsigned int bytes_in_word;
	unsigned int bytes_left;
};

struct machine {
	struct program program;
	struct mc_cfi_row *row;
	uint32_t offset; /* of the virtual stack pointer, from the row's cfa_column */
	bool popped;
};

static uintptr_t follow_prel31(uintptr_t place, uint32_t word)
{
	return place + mc_sign_extend(word, 31);
}

static uint8_t next_byte(struct program *program)
{
	if (!program->bytes_left) {
		mc_cursor_fail(&program->words);
		return FINISH;
	}
	if (!program->bytes_in_word) {
		program->word = mc_cursor_number(&program->words, 4);
		program->bytes_in_word = 4;
	}
	program->bytes_left--;
	return program->word >> 8 * --program->bytes_in_word;
}

static bool open_program(const struct mc_cfi_section *segment, uintptr_t place,
			 struct program *program)
{
	unsigned int more_words = 0;

	program->words = mc_cursor_over(segment->bytes);
	mc_cursor_take(&program->words, place - segment->address);
	program->word = mc_cursor_number(&program->words, 4);
	program->bytes_in_word = 3;
	if (!(program->word & COMPACT)) {
		/* A personality routine's address. Those of gcc and clang then have this. */
		program->word = mc_cursor_number(&program->words, 4);
		more_words = program->word >> 24;
	} else if (program->word >> 24 == 0x81 || program->word >> 24 == 0x82) {
		more_words = program->word >> 16 & 0xff;
		program->bytes_in_word = 2;
	} else if (program->word >> 24 != 0x80) {
		return false;
	}
	program->bytes_left = program->bytes_in_word + 4 * more_words;
	return !program->words.failed;
}

static bool pop(struct machine *machine, uint32_t mask)
{
	for (unsigned int number = 0; number <= PC; number++) {
		if (!(mask >> number & 1))
			continue;
		mc_rule_set(&machine->row->rules[number == PC ? MC_PC : number], MC_AT_OFFSET,
			    machine->offset);
		machine->offset += 4;
	}
	machine->popped = true;
	return mask;
}

static uint32_t take_long_increment(struct program *program)
{
	uint32_t value = 0;
	uint8_t byte = 0x80;

	for (unsigned int shift = 0; byte & 0x80 && shift < 32; shift += 7) {
		byte = next_byte(program);
		value |= (uint32_t)(byte & 0x7f) << shift;
	}
	return 0x204 + 4 * value;
}

/* The bytes that an instruction takes off the stack without naming a core register; or 0. */
static uint32_t skipped_by(struct program *program, uint8_t op)
{
	switch (op) {
	case 0x00 ... 0x3f:
		return 4 * op + 4;
	case 0x40 ... 0x7f:
		return -(4 * (op & 0x3f) + 4);
	case 0xb2:
		return take_long_increment(program);
	case 0xb3:
	case 0xc6:
	case 0xc8:
	case 0xc9:
		return 8 * (next_byte(program) & 0xf) + 8 + (op == 0xb3 ? 4 : 0);
	case 0xb8 ... 0xc5:
	case 0xd0 ... 0xd7:
		return 8 * (op & 7) + 8 + (op < 0xc0 ? 4 : 0);
	default:
		return 0;
	}
}

static bool execute(struct machine *machine, uint8_t op)
{
	uint32_t skipped;

	switch (op) {
	case 0x80 ... 0x8f:
		return pop(machine, (op & 0xf) << 12 | next_byte(&machine->program) << 4);
	case 0x90 ... 0x9c:
	case 0x9e:
		machine->row->cfa_column = op & 0xf;
		machine->offset = 0;
		return !machine->popped;
	case 0xa0 ... 0xaf:
		return pop(machine, ((2 << (op & 7)) - 1) << 4 | (op & 8 ? 1 << LR : 0));
	case 0xb1:
		return pop(machine, next_byte(&machine->program) & 0xf);
	default:
		skipped = skipped_by(&machine->program, op);
		machine->offset += skipped;
		return skipped;
	}
}

static bool run(struct machine *machine)
{
	struct mc_cfi_row *row = machine->row;
	uint8_t op;

	mc_row_start(row, SP, LR);
	while (machine->program.bytes_left && (op = next_byte(&machine->program)) != FINISH) {
		if (!execute(machine, op))
			return false;
	}
	row->cfa.value = machine->offset;
	for (struct mc_rule *rule = row->rules; rule < row->rules + MC_COLUMNS; rule++)
		rule->value -= machine->offset;
	if (row->rules[MC_PC].how == MC_AT_OFFSET) {
		row->return_column = MC_PC;
		row->signal = row->rules[SP].how == MC_AT_OFFSET;
	}
	return !machine->program.words.failed;
}

bool mc_exidx_row(const struct mc_cfi_section *segment, uintptr_t index_address, size_t index_size,
		  uintptr_t address, struct mc_cfi_row *row)
{
	struct mc_bytes index =
		mc_bytes_part(segment->bytes, index_address - segment->address, index_size);
	struct machine machine;
	size_t low = 0;
	uintptr_t place;
	uint32_t word;

	for (size_t high = index.size / ENTRY_SIZE; low < high;) {
		size_t middle = low + (high - low) / 2, offset = middle * ENTRY_SIZE;

		word = mc_native_u32(index.data + offset);
		if ((follow_prel31(index_address + offset, word) & ~(uintptr_t)1) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	place = index_address + low * ENTRY_SIZE - 4;
	word = mc_native_u32(index.data + low * ENTRY_SIZE - 4);
	machine.row = row;
	machine.offset = 0;
	machine.popped = false;
	return word != CANNOT_UNWIND &&
	       open_program(segment, word & COMPACT ? place : follow_prel31(place, word),
			    &machine.program) &&
	       run(&machine);
}
