/* SPDX-License-Identifier: MIT */
/*
 * Starts walks. Each is first tried with shortcuts, which follow only sp and fp. The rare one that
 * meets a rule about another register is done again, thoroughly.
 */
#include "unwind/sample.h"

#if MC_ARCH_HAS_RULES
#include "unwind/walker.h"

/* Bounds the searches that have no depth limit, since corrupt signal frames can form a loop. */
#define MAX_STEPS 4096

size_t mc_walker_size(void)
{
	return sizeof(struct mc_walker);
}

struct mc_walker *mc_walker_init(void *memory, mc_find_tables_fn find, void *context)
{
	struct mc_walker *walker = memory;

	walker->find = find;
	walker->context = context;
	mc_shortcuts_clear(&walker->shortcuts);
	return walker;
}

void mc_walker_enlarge(struct mc_walker *walker, void *(*take)(size_t size))
{
	if (!walker->shortcuts.annex)
		walker->shortcuts.annex = take(sizeof(struct mc_shortcut) * MC_ANNEX_SHORTCUTS);
}

void mc_walker_forget(struct mc_walker *walker)
{
	mc_shortcuts_clear(&walker->shortcuts);
}

static void begin(struct mc_walker *walker, bool thorough, struct mc_slot *slots, size_t room)
{
	walker->thorough = thorough;
	walker->next_slot = slots;
	walker->slots_end = slots ? slots + room : NULL;
	walker->provable = slots;
	walker->generation = 0;
	walker->lacked_register = false;
	walker->verdict = MC_HAS_ROW;
}

static bool is_at(const struct mc_walker *walker, uintptr_t pc, uintptr_t sp)
{
	return walker->registers[MC_ARCH_SP].value == sp && !walker->interrupted &&
	       walker->registers[MC_PC].value == MC_ARCH_CODE_ADDRESS(pc);
}

static void stand_at(struct mc_walker *walker, const struct mc_regs *from, bool has_others)
{
	struct mc_register *registers = walker->registers;

	mc_stack_read_self(&walker->stack, from->sp);
	registers[MC_PC] = (struct mc_register){ MC_ARCH_CODE_ADDRESS(from->pc), MC_PROVED };
	registers[MC_ARCH_SP] = (struct mc_register){ from->sp, MC_PROVED };
	if (from->fp)
		registers[MC_ARCH_FP] =
			(struct mc_register){ (uintptr_t)&from->fp, MC_STARTING_FP };
	else if (!has_others)
		registers[MC_ARCH_FP].origin = MC_LOST;
	walker->interrupted = false;
	walker->only_sp_and_fp = !has_others;
}

/* Finds a frame's other registers, by unwinding from here up to it. */
__attribute__((noinline)) static bool recover_registers(struct mc_walker *walker,
							const struct mc_regs *from)
{
	struct mc_register *registers = walker->registers;

	MC_ARCH_CAPTURE(walker->captured);
	for (unsigned int column = 0; column < MC_COLUMNS; column++)
		registers[column] = (struct mc_register){ walker->captured[column], MC_UNPROVED };
	walker->interrupted = true;
	walker->only_sp_and_fp = false;
	begin(walker, true, NULL, 0);
	mc_stack_read_self(&walker->stack, registers[MC_ARCH_SP].value);
	for (unsigned int steps = 0; !is_at(walker, from->pc, from->sp); steps++) {
		if (steps == MAX_STEPS || !mc_walker_step(walker))
			return false;
	}
	for (struct mc_register *reg = registers; reg < registers + MC_COLUMNS; reg++) {
		bool lost = reg->origin == MC_LOST ||
			    (reg->origin == MC_SAVED &&
			     !mc_stack_read(&walker->stack, reg->value, &reg->value));

		reg->origin = lost ? MC_LOST : MC_UNPROVED;
	}
	return true;
}

static void collect(struct mc_walker *walker, bool thorough, struct mc_slot *slots,
		    struct mc_walk *walk)
{
	begin(walker, thorough, slots, MC_WALK_SLOTS(walk->max_depth));
	walk->depth = mc_walker_collect(walker, walk->frames, walk->max_depth);
	walk->slot_count = slots ? walker->next_slot - slots : 0;
	walk->generation = walker->generation;
	walk->end = walker->end;
	/* What couldn't be read or recovered this time may be there the next. */
	walk->provable = walker->provable && walker->end != MEMCALLER_STACK_UNREADABLE &&
			 !walker->lacked_register;
}

void mc_walk_self(struct mc_walker *walker, const struct mc_regs *from, struct mc_walk *walk)
{
	stand_at(walker, from, false);
	collect(walker, false, walk->slots, walk);
	if (walker->lacked_register) {
		stand_at(walker, from, recover_registers(walker, from));
		collect(walker, true, walk->slots, walk);
	}
}

static enum mc_ancestry search(struct mc_walker *walker, bool thorough, uintptr_t pc, uintptr_t sp)
{
	enum mc_ancestry found = MC_ANCESTOR_CALLED;

	begin(walker, thorough, NULL, 0);
	for (unsigned int steps = 0; steps < MAX_STEPS; steps++) {
		uintptr_t below = walker->registers[MC_ARCH_SP].value;

		if (!mc_walker_step(walker))
			return walker->end == MEMCALLER_STACK_COMPLETE ? MC_ANCESTOR_GONE
								       : MC_ANCESTOR_UNKNOWN;
		if (pc ? is_at(walker, pc, sp) : walker->registers[MC_ARCH_SP].value == sp)
			return found;
		/* A signal stack can lie anywhere, so only a plain step can pass the frame. */
		if (walker->interrupted)
			found = MC_ANCESTOR_INTERRUPTED;
		else if (below <= sp && sp < walker->registers[MC_ARCH_SP].value)
			return MC_ANCESTOR_GONE;
	}
	return MC_ANCESTOR_UNKNOWN;
}

enum mc_ancestry mc_walk_find(struct mc_walker *walker, const struct mc_regs *from, uintptr_t pc,
			      uintptr_t sp)
{
	enum mc_ancestry ancestry;

	stand_at(walker, from, false);
	ancestry = search(walker, false, pc, sp);
	if (ancestry != MC_ANCESTOR_UNKNOWN || !walker->lacked_register)
		return ancestry;
	stand_at(walker, from, recover_registers(walker, from));
	return search(walker, true, pc, sp);
}

static const uint8_t sample_columns[] = { MC_ARCH_SAMPLE_ORDER };

_Static_assert(MC_COUNT(sample_columns) == MC_SAMPLE_REGS_COUNT, "one column for each register");

static bool is_in_brief_sample(unsigned int column)
{
	return column == MC_ARCH_SP || column == MC_ARCH_LINK;
}

uint64_t mc_brief_registers_mask(void)
{
	uint64_t left = MC_SAMPLE_REGS_MASK, mask = 0;

	for (unsigned int i = 0; left; i++, left &= left - 1)
		if (is_in_brief_sample(sample_columns[i]))
			mask |= left & -left;
	return mask;
}

/* A brief sample comes with its pc, and a whole one with 0. */
static void stand_at_sample(struct mc_walker *walker, const struct mc_stack_sample *sample,
			    uintptr_t brief_pc)
{
	struct mc_register *registers = walker->registers;
	const uint64_t *value = sample->registers;

	for (unsigned int column = 0; column < MC_COLUMNS; column++)
		registers[column].origin = MC_LOST;
	registers[MC_PC] = (struct mc_register){ brief_pc, MC_PROVED };
	for (unsigned int i = 0; i < MC_COUNT(sample_columns); i++)
		if (!brief_pc || is_in_brief_sample(sample_columns[i]))
			registers[sample_columns[i]] = (struct mc_register){ *value++, MC_PROVED };
	registers[MC_PC].value = MC_ARCH_CODE_ADDRESS(registers[MC_PC].value);
	walker->interrupted = true;
	walker->only_sp_and_fp = false;
	mc_stack_read_copy(&walker->stack, registers[MC_ARCH_SP].value,
			   (struct mc_bytes){ sample->stack, sample->stack_size });
}

void mc_walk_sample(struct mc_walker *walker, const struct mc_stack_sample *sample,
		    struct mc_walk *walk)
{
	stand_at_sample(walker, sample, 0);
	collect(walker, false, NULL, walk);
	if (walker->lacked_register) {
		stand_at_sample(walker, sample, 0);
		collect(walker, true, NULL, walk);
	}
}

struct mc_brief_walk mc_walk_brief_sample(struct mc_walker *walker, uintptr_t pc,
					  const struct mc_stack_sample *sample)
{
	struct mc_brief_walk walk = { 0 };

	if (!pc)
		return walk;
	stand_at_sample(walker, sample, pc);
	walk.sp = walker->registers[MC_ARCH_SP].value;
	begin(walker, false, NULL, 0);
	if (mc_walker_step(walker) && !walker->interrupted)
		walk.caller = walker->registers[MC_PC].value;
	return walk;
}
#endif
