/* SPDX-License-Identifier: MIT */
#include "unwind/system.h"
#include "unwind/walker.h"

#define LONGEST_TRAMPOLINE sizeof(((struct mc_trampoline *)NULL)->code)

static bool stop(struct mc_walker *walker, enum memcaller_stack_end end)
{
	walker->end = end;
	return false;
}

static inline void add_slot(struct mc_walker *walker, uintptr_t address, uintptr_t value)
{
	if (walker->next_slot == walker->slots_end)
		walker->provable = false;
	else
		*walker->next_slot++ = (struct mc_slot){ (const uintptr_t *)address, value };
}

static inline bool get_word(void *context, uintptr_t address, uintptr_t *value)
{
	struct mc_walker *walker = context;

	if (!mc_stack_read(&walker->stack, address, value))
		return stop(walker, MEMCALLER_STACK_UNREADABLE);
	add_slot(walker, address, *value);
	return true;
}

/* Makes the walk depend on a register. */
static inline bool use(struct mc_walker *walker, struct mc_register *reg)
{
	uintptr_t address = reg->value;

	switch (reg->origin) {
	case MC_SAVED:
		if (!get_word(walker, address, &reg->value))
			return false;
		break;
	case MC_STARTING_FP:
		reg->value = *(const uintptr_t *)address;
		add_slot(walker, address, reg->value);
		break;
	case MC_UNPROVED:
		walker->provable = false;
		break;
	case MC_LOST:
		walker->lacked_register = true;
		return stop(walker, MEMCALLER_STACK_NO_RULE);
	case MC_PROVED:
		break;
	}
	reg->origin = MC_PROVED;
	return true;
}

static bool get_register(void *context, unsigned int column, uintptr_t *value)
{
	struct mc_walker *walker = context;

	if (column >= MC_COLUMNS || !use(walker, &walker->registers[column]))
		return false;
	*value = walker->registers[column].value;
	return true;
}

static bool evaluate(struct mc_walker *walker, const struct mc_rule *rule, const uintptr_t *first,
		     uintptr_t *result)
{
	struct mc_expression_inputs inputs = { get_register, get_word, walker };
	struct mc_bytes expression = { walker->search.row.expressions + rule->value, rule->size };

	return mc_evaluate(expression, &inputs, first, result);
}

static bool find_cfa(struct mc_walker *walker, const struct mc_cfi_row *row, uintptr_t *cfa)
{
	if (row->cfa.how == MC_IS_EXPRESSION)
		return evaluate(walker, &row->cfa, NULL, cfa);
	if (!get_register(walker, row->cfa_column, cfa))
		return false;
	*cfa += row->cfa.value;
	return true;
}

static struct mc_register recover(struct mc_walker *walker, unsigned int column, uintptr_t cfa)
{
	const struct mc_rule *rule = &walker->search.row.rules[column];
	uintptr_t value;

	switch (rule->how) {
	case MC_UNCHANGED:
		return walker->registers[column];
	case MC_AT_OFFSET:
#ifdef MC_ARCH_POPS_REGISTERS
		if (walker->stack.is_copy &&
		    cfa + rule->value < walker->registers[MC_ARCH_SP].value)
			return walker->registers[column];
#endif
		return (struct mc_register){ cfa + rule->value, MC_SAVED };
	case MC_IS_OFFSET:
		return (struct mc_register){ cfa + rule->value, MC_PROVED };
	case MC_IN_REGISTER:
		if (rule->value < MC_COLUMNS)
			return walker->registers[rule->value];
		break;
	case MC_AT_EXPRESSION:
	case MC_IS_EXPRESSION:
		if (evaluate(walker, rule, &cfa, &value))
			return (struct mc_register){ value, rule->how == MC_AT_EXPRESSION
								    ? MC_SAVED
								    : MC_PROVED };
		break;
	}
	return (struct mc_register){ 0, MC_LOST };
}

static inline bool arrive(struct mc_walker *walker, uintptr_t pc, uintptr_t sp, bool interrupted)
{
	pc = MC_ARCH_CODE_ADDRESS(pc);
	walker->registers[MC_PC].value = pc;
	walker->registers[MC_ARCH_SP].value = sp;
	walker->interrupted = interrupted;
	return pc + interrupted || stop(walker, MEMCALLER_STACK_COMPLETE);
}

static bool follow_row(struct mc_walker *walker)
{
	const struct mc_cfi_row *row = &walker->search.row;
	struct mc_register *now = walker->registers, *next = walker->next;
	struct mc_register *pc = &next[row->return_column], *sp = &next[MC_ARCH_SP];
	uintptr_t cfa;

	for (unsigned int column = 0; walker->only_sp_and_fp && column < MC_PC; column++) {
		if (column != MC_ARCH_SP && column != MC_ARCH_FP)
			now[column].origin = MC_LOST;
	}
	walker->only_sp_and_fp = false;
	walker->end = MEMCALLER_STACK_NO_RULE;
	if (!find_cfa(walker, row, &cfa))
		return false;
	for (unsigned int column = 0; column < MC_COLUMNS; column++)
		next[column] = recover(walker, column, cfa);
	if (!mc_row_restores_sp(row))
		*sp = (struct mc_register){ cfa - MC_ARCH_CFA_BIAS, MC_PROVED };
	if (!use(walker, sp) || !use(walker, pc))
		return false;
	/* Only a signal can change stacks, and only an interrupted function can have no frame. */
	if (!row->signal && pc->value && sp->value < now[MC_ARCH_SP].value + !walker->interrupted)
		return stop(walker, MEMCALLER_STACK_UNREADABLE);
	for (unsigned int column = 0; column < MC_PC; column++) {
		now[column] = next[column];
		MC_KEEP_LOOP();
	}
	return arrive(walker, pc->value, sp->value, row->signal);
}

static inline bool follow_shortcut(struct mc_walker *walker, const struct mc_shortcut *shortcut)
{
	struct mc_register *fp = &walker->registers[MC_ARCH_FP];
	uintptr_t sp = walker->registers[MC_ARCH_SP].value, cfa = sp, pc;

	if (shortcut->kind == MC_FROM_FP) {
		if (!use(walker, fp))
			return false;
		cfa = fp->value;
	}
	cfa += shortcut->cfa_offset;
	if (cfa - MC_ARCH_CFA_BIAS < sp + !walker->interrupted)
		return stop(walker, MEMCALLER_STACK_UNREADABLE);
	if (!get_word(walker, cfa + shortcut->return_offset, &pc))
		return false;
	if (shortcut->saves_fp)
		*fp = (struct mc_register){ cfa + shortcut->fp_offset, MC_SAVED };
	walker->only_sp_and_fp = true;
	return arrive(walker, pc, cfa - MC_ARCH_CFA_BIAS, false);
}

/* Emulators and old kernels put their signal trampolines outside any module. */
static bool step_outside_modules(struct mc_walker *walker)
{
#ifdef MC_ARCH_TRAMPOLINES
	uintptr_t pc = walker->registers[MC_PC].value;
	struct mc_bytes code = { (const uint8_t *)pc, LONGEST_TRAMPOLINE };

	if (!walker->stack.is_copy && mc_is_readable(pc) && mc_is_readable(pc + code.size - 1) &&
	    mc_trampoline_row(code, &walker->search.row) == MC_HAS_ROW)
		return follow_row(walker);
#endif
	return stop(walker, MEMCALLER_STACK_NO_MODULE);
}

static inline void note_generation(struct mc_walker *walker, uint32_t generation)
{
	if (generation > walker->generation)
		walker->generation = generation;
}

static bool stop_for(struct mc_walker *walker, enum mc_row_status verdict)
{
	bool outermost = verdict == MC_OUTERMOST || verdict == MC_PLANTED;

	walker->verdict = verdict;
	return stop(walker, outermost ? MEMCALLER_STACK_COMPLETE : MEMCALLER_STACK_NO_RULE);
}

/* For a new address, an unusual frame, or a process whose modules the shortcuts may not be for. */
__attribute__((noinline)) static bool step_by_tables(struct mc_walker *walker,
						     struct mc_shortcut *shortcut)
{
	uintptr_t frame = mc_walker_frame(walker);
	struct mc_unwind_tables *tables = walker->find(walker->context, frame - 1);
	bool known;

	if (!tables)
		return step_outside_modules(walker);
	note_generation(walker, tables->generation);
	/* By the file's address, what was learned in one sampled process serves the next. */
	if (walker->stack.is_copy) {
		frame -= tables->bias;
		shortcut = mc_shortcut_place(&walker->shortcuts, frame);
	}
	known = shortcut->frame && shortcut->serial == tables->serial;
	if (!known || (shortcut->verdict == MC_HAS_ROW &&
		       (shortcut->kind == MC_NO_SHORTCUT || walker->thorough))) {
		enum mc_row_status verdict = mc_find_row(tables, walker->registers[MC_PC].value,
							 walker->interrupted, &walker->search);

		shortcut = mc_shortcut_add(&walker->shortcuts, frame, verdict, &walker->search.row);
		shortcut->generation = tables->generation;
		shortcut->serial = tables->serial;
	}
	if (shortcut->verdict != MC_HAS_ROW)
		return stop_for(walker, shortcut->verdict);
	if (shortcut->kind == MC_NO_SHORTCUT || walker->thorough)
		return follow_row(walker);
	return follow_shortcut(walker, shortcut);
}

__attribute__((always_inline)) static inline bool step(struct mc_walker *walker)
{
	struct mc_shortcut *shortcut =
		mc_shortcut_place(&walker->shortcuts, mc_walker_frame(walker));

	if (!shortcut->frame || walker->thorough || walker->stack.is_copy)
		return step_by_tables(walker, shortcut);
	note_generation(walker, shortcut->generation);
	if (shortcut->kind != MC_NO_SHORTCUT)
		return follow_shortcut(walker, shortcut);
	if (shortcut->verdict != MC_HAS_ROW)
		return stop_for(walker, shortcut->verdict);
	return step_by_tables(walker, shortcut);
}

bool mc_walker_step(struct mc_walker *walker)
{
	return step(walker);
}

unsigned int mc_walker_collect(struct mc_walker *walker, uintptr_t *frames, unsigned int max_depth)
{
	for (unsigned int depth = 0; depth < max_depth;) {
		frames[depth++] = mc_walker_frame(walker);
		if (!step(walker)) {
			frames[depth - 1] += walker->verdict == MC_PLANTED;
			return depth - (walker->verdict == MC_NOT_A_FRAME && depth > 1);
		}
	}
	stop(walker, MEMCALLER_STACK_DEPTH_LIMIT);
	return max_depth;
}
