/* SPDX-License-Identifier: MIT */
/*
 * The DWARF expressions that unwind rules use: for signal frames, realigned frames, PLT entries and
 * frames that hold scalable vectors.
 */
#include "unwind/cfi.h"

enum {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08, /* then 1S, 2U, 2S, 4U, 4S and 8U */
	OP_CONST8S = 0x0f,
	OP_CONSTU,
	OP_CONSTS,
	OP_DUP,
	OP_DROP,
	OP_OVER,
	OP_PICK,
	OP_SWAP,
	OP_ROT,
	OP_ABS = 0x19,
	OP_AND,
	OP_DIV,
	OP_MINUS,
	OP_MOD,
	OP_MUL,
	OP_NEG,
	OP_NOT,
	OP_OR,
	OP_PLUS,
	OP_PLUS_UCONST,
	OP_SHL,
	OP_SHR,
	OP_SHRA,
	OP_XOR,
	OP_BRA,
	OP_EQ,
	OP_GE,
	OP_GT,
	OP_LE,
	OP_LT,
	OP_NE,
	OP_SKIP,
	OP_LIT0,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
	OP_BREGX = 0x92,
	OP_NOP = 0x96,
};

#define MAX_STEPS 256
#define WORD_BITS (8 * sizeof(uintptr_t))

struct machine {
	struct mc_cursor code;
	const uint8_t *start;
	const struct mc_expression_inputs *inputs;
	unsigned int depth;
	uintptr_t stack[16];
};

static uintptr_t fail(struct machine *machine)
{
	mc_cursor_fail(&machine->code);
	return 0;
}

static void push(struct machine *machine, uintptr_t value)
{
	if (machine->depth == MC_COUNT(machine->stack))
		fail(machine);
	else
		machine->stack[machine->depth++] = value;
}

static uintptr_t pop(struct machine *machine)
{
	return machine->depth ? machine->stack[--machine->depth] : fail(machine);
}

static uintptr_t peek(struct machine *machine, unsigned int below)
{
	return below < machine->depth ? machine->stack[machine->depth - 1 - below] : fail(machine);
}

static uintptr_t dereference(struct machine *machine)
{
	uintptr_t address = pop(machine), value;

	if (machine->code.failed ||
	    !machine->inputs->get_word(machine->inputs->context, address, &value))
		return fail(machine);
	return value;
}

static bool get_register(const struct mc_expression_inputs *inputs, uint64_t number,
			 uintptr_t *value)
{
#ifdef MC_ARCH_VECTOR_LENGTH_NUMBER
	/* It is the same in every frame, and in a sampled program unless that has changed it. */
	if (number == MC_ARCH_VECTOR_LENGTH_NUMBER) {
		*value = mc_arch_vector_length();
		return *value;
	}
#endif
	return inputs->get_register(inputs->context, mc_column(number), value);
}

static uintptr_t register_plus_offset(struct machine *machine, uint64_t number)
{
	uintptr_t value;

	if (!get_register(machine->inputs, number, &value))
		return fail(machine);
	return value + mc_cursor_leb(&machine->code, true);
}

static void branch(struct machine *machine, bool taken)
{
	struct mc_cursor *code = &machine->code;
	ptrdiff_t distance = mc_cursor_signed(code, 2);

	if (!taken || code->failed)
		return;
	if (distance < machine->start - code->next || distance > (ptrdiff_t)code->left)
		fail(machine);
	else
		*code = mc_cursor_native(code->next + distance, code->left - distance);
}

/* Moves the top of the stack under the next few. */
static void sink(struct machine *machine, unsigned int places)
{
	peek(machine, places);
	for (unsigned int i = machine->depth - 1; places-- && !machine->code.failed; i--) {
		uintptr_t top = machine->stack[i];

		machine->stack[i] = machine->stack[i - 1];
		machine->stack[i - 1] = top;
	}
}

static uintptr_t combine(struct machine *machine, uint8_t op)
{
	uintptr_t right = pop(machine), left = pop(machine);

	switch (op) {
	case OP_AND:
		return left & right;
	case OP_OR:
		return left | right;
	case OP_XOR:
		return left ^ right;
	case OP_PLUS:
		return left + right;
	case OP_MINUS:
		return left - right;
	case OP_MUL:
		return left * right;
	case OP_DIV:
		if (!right)
			return fail(machine);
		return right == UINTPTR_MAX ? -left : (uintptr_t)((intptr_t)left / (intptr_t)right);
	case OP_MOD:
		return right ? left % right : fail(machine);
	case OP_SHL:
		return right < WORD_BITS ? left << right : 0;
	case OP_SHR:
		return right < WORD_BITS ? left >> right : 0;
	case OP_SHRA:
		return (intptr_t)left >> (right < WORD_BITS ? right : WORD_BITS - 1);
	case OP_EQ:
		return left == right;
	case OP_NE:
		return left != right;
	case OP_GE:
		return (intptr_t)left >= (intptr_t)right;
	case OP_GT:
		return (intptr_t)left > (intptr_t)right;
	case OP_LE:
		return (intptr_t)left <= (intptr_t)right;
	case OP_LT:
		return (intptr_t)left < (intptr_t)right;
	default:
		return fail(machine);
	}
}

/* The operations that push one value. */
static uintptr_t compute(struct machine *machine, uint8_t op)
{
	struct mc_cursor *code = &machine->code;
	uintptr_t value;
	unsigned int size;

	switch (op) {
	case OP_LIT0 ... OP_LIT31:
		return op - OP_LIT0;
	case OP_CONST1U ... OP_CONST8S:
		size = 1 << (op - OP_CONST1U) / 2;
		return op & 1 ? (uintptr_t)mc_cursor_signed(code, size)
			      : mc_cursor_number(code, size);
	case OP_CONSTU:
	case OP_CONSTS:
		return mc_cursor_leb(code, op == OP_CONSTS);
	case OP_BREG0 ... OP_BREG31:
		return register_plus_offset(machine, op - OP_BREG0);
	case OP_BREGX:
		return register_plus_offset(machine, mc_cursor_uleb(code));
	case OP_DEREF:
		return dereference(machine);
	case OP_DUP:
		return peek(machine, 0);
	case OP_OVER:
		return peek(machine, 1);
	case OP_PICK:
		return peek(machine, mc_cursor_number(code, 1));
	case OP_ABS:
		value = pop(machine);
		return (intptr_t)value < 0 ? -value : value;
	case OP_NEG:
		return -pop(machine);
	case OP_NOT:
		return ~pop(machine);
	case OP_PLUS_UCONST:
		value = pop(machine);
		return value + mc_cursor_uleb(code);
	default:
		return combine(machine, op);
	}
}

static void execute(struct machine *machine, uint8_t op)
{
	if (op == OP_DROP)
		pop(machine);
	else if (op == OP_SWAP || op == OP_ROT)
		sink(machine, op == OP_SWAP ? 1 : 2);
	else if (op == OP_SKIP || op == OP_BRA)
		branch(machine, op == OP_SKIP || pop(machine));
	else if (op != OP_NOP)
		push(machine, compute(machine, op));
}

bool mc_evaluate(struct mc_bytes expression, const struct mc_expression_inputs *inputs,
		 const uintptr_t *first, uintptr_t *result)
{
	struct machine machine;

	machine.code = mc_cursor_over(expression);
	machine.start = expression.data;
	machine.inputs = inputs;
	machine.depth = 0;
	if (first)
		push(&machine, *first);
	for (unsigned int steps = 0; machine.code.left; steps++) {
		if (steps == MAX_STEPS)
			return false;
		execute(&machine, mc_cursor_number(&machine.code, 1));
	}
	*result = pop(&machine);
	return !machine.code.failed;
}
