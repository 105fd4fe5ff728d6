/* SPDX-License-Identifier: MIT */
/* Runs DWARF call frame instructions, to find the row in force at one address. */
#include "base/compiler.h"
#include "unwind/cfi.h"

enum {
	CFA_NOP,
	CFA_SET_LOC,
	CFA_ADVANCE_LOC1,
	CFA_ADVANCE_LOC2,
	CFA_ADVANCE_LOC4,
	CFA_OFFSET_EXTENDED,
	CFA_RESTORE_EXTENDED,
	CFA_UNDEFINED,
	CFA_SAME_VALUE,
	CFA_REGISTER,
	CFA_REMEMBER_STATE,
	CFA_RESTORE_STATE,
	CFA_DEF_CFA,
	CFA_DEF_CFA_REGISTER,
	CFA_DEF_CFA_OFFSET,
	CFA_DEF_CFA_EXPRESSION,
	CFA_EXPRESSION,
	CFA_OFFSET_EXTENDED_SF,
	CFA_DEF_CFA_SF,
	CFA_DEF_CFA_OFFSET_SF,
	CFA_VAL_OFFSET,
	CFA_VAL_OFFSET_SF,
	CFA_VAL_EXPRESSION,
	CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_AARCH64_NEGATE_RA_STATE,
	CFA_GNU_ARGS_SIZE,
	CFA_GNU_NEGATIVE_OFFSET_EXTENDED,
	/* These three carry an operand in their low bits. */
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
	CFA_OPERAND = 0x3f,
};

#define LONG_PROGRAM 256

static void copy_rules(struct mc_cfi_row *to, const struct mc_cfi_row *from)
{
	for (unsigned int column = 0; column < MC_COLUMNS; column++) {
		to->rules[column] = from->rules[column];
		MC_KEEP_LOOP();
	}
	to->cfa = from->cfa;
	to->cfa_column = from->cfa_column;
}

static unsigned int column_of(const struct mc_fde *fde, uint64_t number)
{
	unsigned int column = mc_column(number);

	return column == MC_COLUMNS && number == fde->return_number ? MC_PC : column;
}

static struct mc_rule *rule_of(struct mc_cfi_machine *machine, uint64_t number)
{
	unsigned int column = column_of(machine->fde, number);

	return column < MC_COLUMNS ? &machine->row.rules[column] : &machine->ignored;
}

static int32_t narrow(struct mc_cfi_machine *machine, uint64_t value)
{
	if ((intptr_t)value != (int32_t)value)
		mc_cursor_fail(&machine->code);
	return value;
}

static int32_t take_factored(struct mc_cfi_machine *machine, bool is_signed)
{
	return narrow(machine,
		      mc_cursor_leb(&machine->code, is_signed) * machine->fde->data_factor);
}

static void take_expression(struct mc_cfi_machine *machine, struct mc_rule *rule, enum mc_how how)
{
	struct mc_cursor bytes = mc_cursor_take(&machine->code, mc_cursor_uleb(&machine->code));

	mc_rule_set(rule, how, narrow(machine, bytes.next - machine->row.expressions));
	rule->size = bytes.left;
	if (bytes.left > UINT16_MAX)
		mc_cursor_fail(&machine->code);
}

static void restore(struct mc_cfi_machine *machine, uint64_t number)
{
	unsigned int column = column_of(machine->fde, number);

	if (column < MC_COLUMNS)
		machine->row.rules[column] = machine->initial.rules[column];
}

/* The instructions whose first operand is the register that they describe. */
static void define_register(struct mc_cfi_machine *machine, uint8_t op, struct mc_rule *rule)
{
	unsigned int column;

	switch (op) {
	case CFA_UNDEFINED:
	case CFA_SAME_VALUE:
		mc_rule_set(rule, op == CFA_UNDEFINED ? MC_UNDEFINED : MC_UNCHANGED, 0);
		break;
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_EXTENDED_SF:
		mc_rule_set(rule, MC_AT_OFFSET,
			    take_factored(machine, op == CFA_OFFSET_EXTENDED_SF));
		break;
	case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
		mc_rule_set(rule, MC_AT_OFFSET, -(uint32_t)take_factored(machine, false));
		break;
	case CFA_VAL_OFFSET:
	case CFA_VAL_OFFSET_SF:
		mc_rule_set(rule, MC_IS_OFFSET, take_factored(machine, op == CFA_VAL_OFFSET_SF));
		break;
	case CFA_REGISTER:
		column = mc_column(mc_cursor_uleb(&machine->code));
		mc_rule_set(rule, MC_IN_REGISTER, column);
		break;
	case CFA_EXPRESSION:
		take_expression(machine, rule, MC_AT_EXPRESSION);
		break;
	case CFA_VAL_EXPRESSION:
		take_expression(machine, rule, MC_IS_EXPRESSION);
		break;
	default:
		mc_cursor_fail(&machine->code);
	}
}

static void define_cfa(struct mc_cfi_machine *machine, uint8_t op)
{
	struct mc_cfi_row *row = &machine->row;

	if (op != CFA_DEF_CFA_OFFSET && op != CFA_DEF_CFA_OFFSET_SF)
		row->cfa_column = mc_column(mc_cursor_uleb(&machine->code));
	if (op == CFA_DEF_CFA_SF || op == CFA_DEF_CFA_OFFSET_SF)
		machine->cfa_offset = take_factored(machine, true);
	else if (op != CFA_DEF_CFA_REGISTER)
		machine->cfa_offset = narrow(machine, mc_cursor_uleb(&machine->code));
	mc_rule_set(&row->cfa, MC_IS_OFFSET, machine->cfa_offset);
}

static void change_state(struct mc_cfi_machine *machine, uint8_t op)
{
	struct mc_cfi_row *stack = machine->remembered;

	if (op == CFA_REMEMBER_STATE && machine->depth < MC_COUNT(machine->remembered)) {
		copy_rules(&stack[machine->depth++], &machine->row);
	} else if (op == CFA_RESTORE_STATE && machine->depth) {
		copy_rules(&machine->row, &stack[--machine->depth]);
		if (machine->row.cfa.how == MC_IS_OFFSET)
			machine->cfa_offset = machine->row.cfa.value;
	} else {
		mc_cursor_fail(&machine->code);
	}
}

static void execute(struct mc_cfi_machine *machine, uint8_t op)
{
	struct mc_cursor *code = &machine->code;
	const struct mc_fde *fde = machine->fde;

	switch (op > CFA_OPERAND ? op & ~CFA_OPERAND : op) {
	case CFA_NOP:
	case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
	case CFA_AARCH64_NEGATE_RA_STATE: /* every return address is stripped, signed or not */
		break;
	case CFA_GNU_ARGS_SIZE:
		mc_cursor_uleb(code);
		break;
	case CFA_SET_LOC:
		machine->location = mc_take_pointer(code, machine->section, fde->encoding);
		break;
	case CFA_ADVANCE_LOC:
		machine->location += (op & CFA_OPERAND) * fde->code_factor;
		break;
	case CFA_ADVANCE_LOC1 ... CFA_ADVANCE_LOC4:
		machine->location +=
			mc_cursor_number(code, 1 << (op - CFA_ADVANCE_LOC1)) * fde->code_factor;
		break;
	case CFA_OFFSET:
		define_register(machine, CFA_OFFSET_EXTENDED, rule_of(machine, op & CFA_OPERAND));
		break;
	case CFA_RESTORE:
		restore(machine, op & CFA_OPERAND);
		break;
	case CFA_RESTORE_EXTENDED:
		restore(machine, mc_cursor_uleb(code));
		break;
	case CFA_REMEMBER_STATE:
	case CFA_RESTORE_STATE:
		change_state(machine, op);
		break;
	case CFA_DEF_CFA ... CFA_DEF_CFA_OFFSET:
	case CFA_DEF_CFA_SF:
	case CFA_DEF_CFA_OFFSET_SF:
		define_cfa(machine, op);
		break;
	case CFA_DEF_CFA_EXPRESSION:
		take_expression(machine, &machine->row.cfa, MC_IS_EXPRESSION);
		break;
	default:
		define_register(machine, op, rule_of(machine, mc_cursor_uleb(code)));
	}
}

static bool run(struct mc_cfi_machine *machine, uintptr_t address)
{
	while (machine->code.left && machine->location <= address)
		execute(machine, mc_cursor_number(&machine->code, 1));
	return !machine->code.failed;
}

static bool start(struct mc_cfi_machine *machine, uintptr_t address)
{
	const struct mc_fde *fde = machine->fde;

	machine->location = fde->start;
	machine->depth = 0;
	machine->cfa_offset = 0;
	mc_row_start(&machine->row, MC_COLUMNS, 0);
	machine->row.expressions = machine->section->bytes.data;
	copy_rules(&machine->initial, &machine->row);
	machine->code = mc_cursor_over(fde->common_program);
	if (!run(machine, address))
		return false;
	copy_rules(&machine->initial, &machine->row);
	machine->code = mc_cursor_over(fde->program);
	return true;
}

bool mc_fde_row(const struct mc_cfi_section *section, const struct mc_fde *fde, uintptr_t address,
		struct mc_cfi_row *row, struct mc_cfi_scratch *scratch)
{
	bool keep = fde->program.size >= LONG_PROGRAM;
	bool resume = keep && scratch->kept_program == fde->program.data &&
		      scratch->kept_module == scratch->module && scratch->kept_address <= address;
	struct mc_cfi_machine *machine = keep ? &scratch->kept : &scratch->brief;

	if (address - fde->start >= fde->size)
		return false;
	/* A signal handler that jumps out of the run leaves nothing to resume. */
	if (keep)
		scratch->kept_program = NULL;
	mc_signal_barrier();
	machine->section = section;
	machine->fde = fde;
	if (!(resume || start(machine, address)) || !run(machine, address))
		return false;
	if (keep) {
		scratch->kept_module = scratch->module;
		scratch->kept_address = address;
		mc_signal_barrier();
		scratch->kept_program = fde->program.data;
	}
	copy_rules(row, &machine->row);
	row->expressions = machine->row.expressions;
	row->return_column = column_of(fde, fde->return_number);
	row->signal = fde->signal;
	return row->return_column < MC_COLUMNS &&
	       (row->cfa.how == MC_IS_EXPRESSION || row->cfa_column < MC_COLUMNS);
}
