/* SPDX-License-Identifier: MIT */
/* The walk on a CPU with no file of its own. libgcc hides what it reads, so there's no proof. */
#include "base/compiler.h"
#include "unwind/sample.h"

#if !MC_ARCH_HAS_RULES
#include <errno.h>
#include <unwind.h>

struct mc_walker {
	mc_find_tables_fn find;
	void *context;
};

struct visit {
	struct mc_walker *walker;
	const struct mc_regs *from;
	bool started;
	bool at_bottom; /* the outermost frame returns to 0; one without rules is simply the last */
	bool (*frame)(struct visit *visit, uintptr_t pc, uintptr_t sp, bool interrupted);

	struct mc_walk *walk;

	struct mc_regs wanted;
	enum mc_ancestry ancestry;
	bool passed_signal;
};

/* libgcc calls memcpy and memset, and their hooks ask mc_walk_find() who called them. */
static __thread bool inside_libgcc __attribute__((tls_model("initial-exec")));

size_t mc_walker_size(void)
{
	return sizeof(struct mc_walker);
}

struct mc_walker *mc_walker_init(void *memory, mc_find_tables_fn find, void *context)
{
	struct mc_walker *walker = memory;

	walker->find = find;
	walker->context = context;
	return walker;
}

void mc_walker_enlarge(struct mc_walker *walker, void *(*take)(size_t size))
{
	(void)walker, (void)take;
}

void mc_walker_forget(struct mc_walker *walker)
{
	(void)walker;
}

static _Unwind_Reason_Code on_frame(struct _Unwind_Context *context, void *argument)
{
	struct visit *visit = argument;
	int interrupted = 0;
	uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted), sp = _Unwind_GetCFA(context);

	if (!visit->started) {
		visit->started =
			sp >= visit->from->sp && pc == MC_ARCH_CODE_ADDRESS(visit->from->pc);
		return _URC_NO_REASON;
	}
	visit->at_bottom = !pc;
	return pc && visit->frame(visit, pc, sp, interrupted) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Visits the frames outwards of `from`. */
static void visit_frames(struct visit *visit, struct mc_walker *walker, const struct mc_regs *from)
{
	MC_KEEP_ERRNO();

	visit->walker = walker;
	visit->from = from;
	visit->started = false;
	visit->at_bottom = false;
	if (inside_libgcc)
		return;
	inside_libgcc = true;
	_Unwind_Backtrace(on_frame, visit);
	inside_libgcc = false;
}

static bool store(struct visit *visit, uintptr_t pc, uintptr_t sp, bool interrupted)
{
	struct mc_walk *walk = visit->walk;
	struct mc_unwind_tables *tables;

	(void)sp;
	if (walk->depth == walk->max_depth) {
		walk->end = MEMCALLER_STACK_DEPTH_LIMIT;
		return false;
	}
	walk->frames[walk->depth++] = pc + interrupted;
	tables = visit->walker->find(visit->walker->context, pc + interrupted - 1);
	walk->end = tables ? MEMCALLER_STACK_NO_RULE : MEMCALLER_STACK_NO_MODULE;
	if (tables && tables->generation > walk->generation)
		walk->generation = tables->generation;
	return true;
}

static void empty(struct mc_walk *walk)
{
	walk->depth = 0;
	walk->slot_count = 0;
	walk->generation = 0;
	walk->end = MEMCALLER_STACK_NO_RULE;
	walk->provable = false;
}

void mc_walk_self(struct mc_walker *walker, const struct mc_regs *from, struct mc_walk *walk)
{
	struct visit visit;

	empty(walk);
	visit.walker = walker;
	visit.frame = store;
	visit.walk = walk;
	store(&visit, MC_ARCH_CODE_ADDRESS(from->pc), from->sp, false);
	visit_frames(&visit, walker, from);
	if (visit.at_bottom)
		walk->end = MEMCALLER_STACK_COMPLETE;
}

static bool compare(struct visit *visit, uintptr_t pc, uintptr_t sp, bool interrupted)
{
	visit->passed_signal |= interrupted;
	if ((visit->wanted.pc && pc != visit->wanted.pc) || sp < visit->wanted.sp)
		return true;
	visit->ancestry = visit->passed_signal ? MC_ANCESTOR_INTERRUPTED : MC_ANCESTOR_CALLED;
	return false;
}

enum mc_ancestry mc_walk_find(struct mc_walker *walker, const struct mc_regs *from, uintptr_t pc,
			      uintptr_t sp)
{
	struct visit visit;

	if (inside_libgcc)
		return MC_ANCESTOR_CALLED;
	visit.frame = compare;
	visit.wanted.pc = MC_ARCH_CODE_ADDRESS(pc);
	visit.wanted.sp = sp;
	visit.ancestry = MC_ANCESTOR_UNKNOWN;
	visit.passed_signal = false;
	visit_frames(&visit, walker, from);
	return visit.at_bottom ? MC_ANCESTOR_GONE : visit.ancestry;
}

void mc_walk_sample(struct mc_walker *walker, const struct mc_stack_sample *sample,
		    struct mc_walk *walk)
{
	(void)walker, (void)sample;
	empty(walk);
}

uint64_t mc_brief_registers_mask(void)
{
	return 0;
}

struct mc_brief_walk mc_walk_brief_sample(struct mc_walker *walker, uintptr_t pc,
					  const struct mc_stack_sample *sample)
{
	(void)walker, (void)pc, (void)sample;
	return (struct mc_brief_walk){ 0 };
}
#endif
