// SPDX-License-Identifier: MIT
/* Where stacks fall short, and why. */
#include "ledger/image.h"
#include "output/names.h"
#include "output/units.h"

/* A smaller share of short stacks isn't worth a warning. */
#define SHORT_SHARE 0.01

struct short_stacks {
	double all, by_end[MEMCALLER_STACK_UNREADABLE + 1], without_modules;
	double *by_module; /* those that end for want of a rule */
};

static void weigh_stack(struct short_stacks *calls, const struct mc_row *row)
{
	const struct mc_stack *stack = row->stack;
	const struct mc_frame *last = stack->depth ? stack->frames[stack->depth - 1] : NULL;
	double count = row->metrics[MC_METRIC_CALLS];

	calls->all += count;
	calls->by_end[stack->end] += count;
	if (last && last->module && stack->end == MEMCALLER_STACK_NO_RULE)
		calls->by_module[last->module->id] += count;
	if (last && !stack->frames[0]->module &&
	    (stack->depth > 1 || stack->end != MEMCALLER_STACK_NO_MODULE))
		calls->without_modules += count;
}

static const char *worst_module(const struct mc_profile *profile, const double *calls)
{
	const struct mc_module *worst = NULL;

	for (unsigned int id = 0; id < profile->modules->len; id++) {
		if (calls[id] > (worst ? calls[worst->id] : 0))
			worst = profile->modules->pdata[id];
	}
	return worst ? mc_file_name(worst->path) : "code";
}

void mc_warn_of_short_stacks(struct mc_profile *profile)
{
	struct short_stacks calls = { .by_module = g_new0(double, profile->modules->len + 1) };
	const double *by_end = calls.by_end;
	double least;

	/* The stacks of samples are copies of a fixed size, and often short by design. */
	for (unsigned int i = 0; i < profile->rows->len; i++) {
		if (mc_profile_row(profile, i)->kind <= MEMCALLER_KIND_IO)
			weigh_stack(&calls, mc_profile_row(profile, i));
	}
	least = calls.all * SHORT_SHARE;
	if (by_end[MEMCALLER_STACK_NO_RULE] > least)
		mc_profile_warn(
			profile,
			"%s of calls have stacks cut short, most in %s, which has no unwind "
			"tables there. Build it with -funwind-tables.",
			mc_percent(by_end[MEMCALLER_STACK_NO_RULE], calls.all).text,
			worst_module(profile, calls.by_module));
	g_free(calls.by_module);
	if (by_end[MEMCALLER_STACK_DEPTH_LIMIT] > least)
		mc_profile_warn(
			profile,
			"%s of calls have stacks cut short at the depth limit. Record with a "
			"larger --depth, up to %d.",
			mc_percent(by_end[MEMCALLER_STACK_DEPTH_LIMIT], calls.all).text,
			MEMCALLER_MAX_DEPTH);
	if (by_end[MEMCALLER_STACK_NO_MODULE] > least)
		mc_profile_warn(
			profile,
			"%s of calls have stacks cut short in code that is in no file, such as "
			"a JIT compiler's.",
			mc_percent(by_end[MEMCALLER_STACK_NO_MODULE], calls.all).text);
	if (by_end[MEMCALLER_STACK_UNREADABLE] > least)
		mc_profile_warn(
			profile,
			"%s of calls have stacks cut short where they lead off the thread's "
			"stack, as a coroutine's do.",
			mc_percent(by_end[MEMCALLER_STACK_UNREADABLE], calls.all).text);
	if (calls.without_modules > least)
		mc_profile_warn(
			profile,
			"%s of calls come from addresses whose modules aren't in the trace. Enable "
			"all of 'memcaller:*' (for the libc wrapper, 'lttng_ust_statedump:*' and "
			"'lttng_ust_lib:*'), and add the session's earlier chunks.",
			mc_percent(calls.without_modules, calls.all).text);
}
