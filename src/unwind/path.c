/* SPDX-License-Identifier: MIT */
#include "unwind/path.h"

#include "unwind/layout.h"
#if MC_ARCH_HAS_RULES
#include "unwind/walker.h"
#endif

struct mc_step {
	uintptr_t pc, sp;
	uintptr_t fp;		   /* the value that the frame's size depends on, or 0 */
	const uintptr_t *saved_fp; /* where it keeps its caller's, or NULL */
	struct mc_slot return_address;
	uint32_t generation;
};

static const struct mc_slot end_of_slots = { &mc_layout_end, 0 };

size_t mc_path_size(unsigned int max_depth)
{
	return (max_depth + 1) *
	       (sizeof(struct mc_path_frame) + 2 * sizeof(struct mc_slot) + sizeof(struct mc_step));
}

/* One more frame, beyond the outermost, ends the loops and starts the fingerprints. */
void mc_path_init(struct mc_path *path, void *memory, unsigned int max_depth)
{
	struct mc_path_frame *beyond = (struct mc_path_frame *)memory + max_depth;

	path->top = path->max_depth = max_depth;
	path->frames = memory;
	path->returns = (struct mc_slot *)(beyond + 1);
	beyond->sp = UINTPTR_MAX;
	beyond->saved_fps = &path->returns[2 * max_depth + 1];
	path->returns[max_depth] = *beyond->saved_fps = end_of_slots;
	path->steps = (struct mc_step *)(beyond->saved_fps + 1);
}

/* Puts the steps on top of the frame at an index. Returns as mc_path_follow() does. */
static unsigned int join(struct mc_path *path, unsigned int at, unsigned int count,
			 enum memcaller_stack_end end)
{
	struct mc_path_frame frame = path->frames[at];

	for (const struct mc_step *step = path->steps + count; step-- > path->steps;) {
		if (frame.fp && step->saved_fp) {
			*--frame.saved_fps = (struct mc_slot){ step->saved_fp, frame.fp };
			frame.fp = 0;
		}
		frame.pc = step->pc;
		frame.sp = step->sp;
		frame.fp = step->fp ?: frame.fp;
		frame.generation =
			step->generation > frame.generation ? step->generation : frame.generation;
		frame.fingerprint = mc_fingerprint_add(frame.fingerprint, step->pc);
		path->frames[--at] = frame;
		path->returns[at] = step->return_address;
	}
	path->top = at;
	path->end = end;
	return count + 1;
}

void mc_path_set(struct mc_path *path, const struct mc_walk *walk)
{
	for (unsigned int i = 0; i < walk->depth; i++)
		path->steps[i] =
			(struct mc_step){ .pc = walk->frames[i], .generation = walk->generation };
	join(path, path->max_depth, walk->depth, walk->end);
}

#if MC_ARCH_HAS_RULES
static inline bool is_on_stack(const struct mc_stack_reader *stack, uintptr_t address)
{
	return !(address % sizeof(uintptr_t)) && address - stack->low < stack->size;
}

__attribute__((no_sanitize("address", "thread"))) unsigned int
mc_path_follow(struct mc_path *path, struct mc_walker *walker, const struct mc_regs *from)
{
	uintptr_t pc = MC_ARCH_CODE_ADDRESS(from->pc), sp = from->sp, cfa;
	const struct mc_stack_reader *stack = &walker->stack;
	const uintptr_t *fp = &from->fp;
	unsigned int old;

	mc_stack_read_self(&walker->stack, sp);
	if (!stack->size)
		return 0;
	if (path->stack_top != stack->own_high)
		mc_path_forget(path);
	path->stack_top = stack->own_high;
	old = path->top;

	for (unsigned int count = 0;; count++) {
		struct mc_step *step = &path->steps[count];
		const struct mc_shortcut *shortcut;

		while (path->frames[old].sp < sp)
			old++;
		/* The joined stack must fit, and if it is cut, be cut at the same depth. */
		if (path->frames[old].sp == sp && path->frames[old].pc == pc && count <= old &&
		    (count == old || path->end != MEMCALLER_STACK_DEPTH_LIMIT)) {
			const struct mc_slot *changed = mc_first_difference(&path->returns[old]);

			if (changed->address != &mc_layout_end)
				old = changed - path->returns + 1;
			else if ((!path->frames[old].fp || path->frames[old].fp == *fp) &&
				 mc_first_difference(path->frames[old].saved_fps)->address ==
					 &mc_layout_end)
				return join(path, old, count, path->end);
		}
		if (count == path->max_depth)
			return join(path, path->max_depth, count, MEMCALLER_STACK_DEPTH_LIMIT);

		shortcut = mc_shortcut_place(&walker->shortcuts, pc);
		if (!shortcut->frame)
			return 0;
		path->rules = path->rules << 16 | (uint16_t)(shortcut - walker->shortcuts.table);
		step->pc = pc;
		step->sp = sp;
		step->generation = shortcut->generation;
		step->fp = shortcut->kind == MC_FROM_FP ? *fp : 0;
		step->saved_fp = NULL;
		step->return_address = end_of_slots;
		if (unlikely(shortcut->kind == MC_NO_SHORTCUT)) {
			if (shortcut->verdict != MC_OUTERMOST && shortcut->verdict != MC_NO_ROW)
				return 0;
			return join(path, path->max_depth, count + 1,
				    shortcut->verdict == MC_OUTERMOST ? MEMCALLER_STACK_COMPLETE
								      : MEMCALLER_STACK_NO_RULE);
		}

		cfa = (shortcut->kind == MC_FROM_FP ? step->fp : sp) + shortcut->cfa_offset;
		if (cfa - MC_ARCH_CFA_BIAS <= sp ||
		    !is_on_stack(stack, cfa + shortcut->return_offset) ||
		    (shortcut->saves_fp && !is_on_stack(stack, cfa + shortcut->fp_offset)))
			return 0;
		if (shortcut->saves_fp)
			fp = step->saved_fp = (const uintptr_t *)(cfa + shortcut->fp_offset);
		pc = *(const uintptr_t *)(cfa + shortcut->return_offset);
		step->return_address =
			(struct mc_slot){ (const uintptr_t *)(cfa + shortcut->return_offset), pc };
		pc = MC_ARCH_CODE_ADDRESS(pc);
		sp = cfa - MC_ARCH_CFA_BIAS;
		if (!pc)
			return join(path, path->max_depth, count + 1, MEMCALLER_STACK_COMPLETE);
	}
}

void mc_path_prefetch(const struct mc_walker *walker, uint64_t rules)
{
#pragma GCC unroll 4
	for (int i = 0; i < 4; i++, rules >>= 16)
		__builtin_prefetch(walker->shortcuts.table + (uint16_t)rules);
}
#else
void mc_path_prefetch(const struct mc_walker *walker, uint64_t rules)
{
	(void)walker, (void)rules;
}

unsigned int mc_path_follow(struct mc_path *path, struct mc_walker *walker,
			    const struct mc_regs *from)
{
	(void)path, (void)walker, (void)from;
	return 0;
}
#endif
