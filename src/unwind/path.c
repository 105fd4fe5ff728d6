/* SPDX-License-Identifier: MIT */
#include "unwind/path.h"

#include "unwind/layout.h"
#if MC_ARCH_HAS_RULES
#include "unwind/walker.h"
#endif

static const struct mc_slot no_return = { &mc_layout_end, 0 };

size_t mc_path_size(unsigned int max_depth)
{
	return (2 * max_depth + 1) * (sizeof(struct mc_path_frame) + sizeof(struct mc_slot));
}

/* One more frame, beyond the outermost, ends the loops and starts the fingerprints. */
void mc_path_init(struct mc_path *path, void *memory, unsigned int max_depth)
{
	path->top = path->max_depth = max_depth;
	path->frames = memory;
	path->walked = path->frames + max_depth + 1;
	path->returns = (struct mc_slot *)(path->walked + max_depth);
	path->walked_returns = path->returns + max_depth + 1;
	path->frames[max_depth].sp = UINTPTR_MAX;
	path->returns[max_depth] = no_return;
}

static inline void push(struct mc_path *path, const struct mc_path_frame *walked)
{
	struct mc_path_frame *frame = &path->frames[--path->top], *caller = frame + 1;

	frame->pc = walked->pc;
	frame->sp = walked->sp;
	frame->fp = walked->fp;
	frame->saved_fp = walked->saved_fp;
	frame->generation =
		walked->generation > caller->generation ? walked->generation : caller->generation;
	frame->needs_fp = caller->needs_fp || walked->fp;
	frame->fingerprint = mc_fingerprint_add(caller->fingerprint, walked->pc);
}

void mc_path_set(struct mc_path *path, const struct mc_walk *walk)
{
	mc_path_forget(path);
	for (unsigned int i = walk->depth; i--;)
		push(path, &(struct mc_path_frame){ .pc = walk->frames[i],
						    .generation = walk->generation });
	path->end = walk->end;
}

#if MC_ARCH_HAS_RULES
#define READS_THE_STACK __attribute__((no_sanitize("address", "thread")))

READS_THE_STACK static bool frame_pointers_hold(const struct mc_path_frame *frame,
						const uintptr_t *fp)
{
	for (; frame->needs_fp; frame++) {
		if (frame->fp && frame->fp != *fp)
			return false;
		fp = frame->saved_fp ?: fp;
	}
	return true;
}

static inline bool is_on_stack(const struct mc_stack_reader *stack, uintptr_t address)
{
	return !(address % sizeof(uintptr_t)) && address - stack->low < stack->size;
}

static unsigned int join(struct mc_path *path, unsigned int at, unsigned int count,
			 enum memcaller_stack_end end)
{
	path->top = at;
	path->end = end;
	for (unsigned int i = count; i--;) {
		push(path, &path->walked[i]);
		path->returns[path->top] = path->walked_returns[i];
	}
	return count + 1;
}

READS_THE_STACK unsigned int mc_path_follow(struct mc_path *path, struct mc_walker *walker,
					    const struct mc_regs *from)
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
		struct mc_path_frame *frame = &path->walked[count];
		const struct mc_shortcut *shortcut;

		while (path->frames[old].sp < sp)
			old++;
		/* The joined stack must fit, and if it is cut, be cut at the same depth. */
		if (path->frames[old].sp == sp && path->frames[old].pc == pc && count <= old &&
		    (count == old || path->end != MEMCALLER_STACK_DEPTH_LIMIT)) {
			const struct mc_slot *changed = mc_first_difference(&path->returns[old]);

			if (changed->address != &mc_layout_end)
				old = changed - path->returns + 1;
			else if (frame_pointers_hold(&path->frames[old], fp))
				return join(path, old, count, path->end);
		}
		if (count == path->max_depth)
			return join(path, path->max_depth, count, MEMCALLER_STACK_DEPTH_LIMIT);

		shortcut = mc_shortcut_place(&walker->shortcuts, pc);
		if (!shortcut->frame)
			return 0;
		frame->pc = pc;
		frame->sp = sp;
		frame->generation = shortcut->generation;
		frame->fp = shortcut->kind == MC_FROM_FP ? *fp : 0;
		frame->saved_fp = NULL;
		path->walked_returns[count] = no_return;
		if (unlikely(shortcut->kind == MC_NO_SHORTCUT)) {
			if (shortcut->verdict != MC_OUTERMOST && shortcut->verdict != MC_NO_ROW)
				return 0;
			return join(path, path->max_depth, count + 1,
				    shortcut->verdict == MC_OUTERMOST ? MEMCALLER_STACK_COMPLETE
								      : MEMCALLER_STACK_NO_RULE);
		}

		cfa = (shortcut->kind == MC_FROM_FP ? frame->fp : sp) + shortcut->cfa_offset;
		if (cfa - MC_ARCH_CFA_BIAS <= sp ||
		    !is_on_stack(stack, cfa + shortcut->return_offset) ||
		    (shortcut->saves_fp && !is_on_stack(stack, cfa + shortcut->fp_offset)))
			return 0;
		if (shortcut->saves_fp)
			fp = frame->saved_fp = (const uintptr_t *)(cfa + shortcut->fp_offset);
		pc = *(const uintptr_t *)(cfa + shortcut->return_offset);
		path->walked_returns[count] =
			(struct mc_slot){ (const uintptr_t *)(cfa + shortcut->return_offset), pc };
		pc = MC_ARCH_CODE_ADDRESS(pc);
		sp = cfa - MC_ARCH_CFA_BIAS;
		if (!pc)
			return join(path, path->max_depth, count + 1, MEMCALLER_STACK_COMPLETE);
	}
}
#else
unsigned int mc_path_follow(struct mc_path *path, struct mc_walker *walker,
			    const struct mc_regs *from)
{
	(void)path, (void)walker, (void)from;
	return 0;
}
#endif
