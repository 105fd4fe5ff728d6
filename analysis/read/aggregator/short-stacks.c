// SPDX-License-Identifier: MIT
/* Where stacks fall short, and why. */
#include "common/units.h"
#include "read/aggregator/image.h"

/* A smaller share of short stacks isn't worth a warning. */
#define SHORT_SHARE 0.01

struct module_gaps {
	double calls;	   /* whose stacks end here for want of a rule */
	double in_c;	   /* of those, the ones that end in a C or C++ file */
	double sourceless; /* and the ones with no file that might */
	bool has_rules;
};

static bool is_c_source(const char *file)
{
	static const char *const endings[] = { ".c", ".cc", ".cpp", ".cxx", ".C",
					       ".h", ".hh", ".hpp", NULL };

	return g_strv_contains(endings, strrchr(file, '.') ?: "");
}

/*
 * Code that was compiled without tables stops a walk as soon as it gets there. The assembly that
 * starts a fiber or leaves a language's runtime has compiled code below it, or beside it.
 */
static void weigh_gap(struct module_gaps *by_module, const struct mc_profile *profile,
		      const struct mc_row *row)
{
	const struct mc_frame *last = NULL;
	double count = row->metrics[MC_METRIC_CALLS];
	bool first_met = true;

	mc_for_each_node(node, profile, row->stack.node) {
		last = mc_node_frame(profile, node);
		if (last->inlined || !last->module || !mc_node_parent(profile, node))
			continue;
		by_module[last->module->id].has_rules = true;
		first_met = first_met && last->origin == MC_ORIGIN_RUNTIME;
	}
	if (!last || !last->module || row->stack.end != MEMCALLER_STACK_NO_RULE)
		return;
	by_module[last->module->id].calls += count;
	if (first_met && !last->file)
		by_module[last->module->id].sourceless += count;
	else if (first_met && is_c_source(last->file))
		by_module[last->module->id].in_c += count;
}

static void warn_of_missing_rules(struct mc_profile *profile, const char *share)
{
	struct module_gaps *by_module = g_new0(struct module_gaps, profile->modules->len + 1);
	struct module_gaps worst = { 0 };
	const char *name = "code";

	mc_for_each_row(row, profile->rows) {
		if (row->kind <= MEMCALLER_KIND_IO)
			weigh_gap(by_module, profile, row);
	}
	mc_for_each(const struct mc_module, module, profile->modules) {
		if (by_module[module->id].calls <= worst.calls)
			continue;
		worst = by_module[module->id];
		name = mc_file_name(module->path);
	}
	mc_profile_warn(
		profile, "cut-no-rule", false,
		"%s of calls have stacks cut short, most in %s, which has no unwind tables there%s",
		share, name,
		worst.in_c + (worst.has_rules ? 0 : worst.sourceless) > worst.calls / 10
			? ". Build it with -funwind-tables."
			: ", as is usual in a language's runtime or at a fiber's start.");
	g_free(by_module);
}

void mc_warn_of_short_stacks(struct mc_profile *profile)
{
	double all = 0, by_end[MEMCALLER_STACK_UNREADABLE + 1] = { 0 }, without_modules = 0, least;

	/* The stacks of samples are copies of a fixed size, and often short by design. */
	mc_for_each_row(row, profile->rows) {
		double calls = row->kind <= MEMCALLER_KIND_IO ? row->metrics[MC_METRIC_CALLS] : 0;
		uint32_t node = row->stack.node;

		all += calls;
		by_end[row->stack.end] += calls;
		if (node && !mc_node_frame(profile, node)->module &&
		    (mc_node_parent(profile, node) || row->stack.end != MEMCALLER_STACK_NO_MODULE))
			without_modules += calls;
	}
	least = all * SHORT_SHARE;
	if (by_end[MEMCALLER_STACK_NO_RULE] > least)
		warn_of_missing_rules(profile,
				      mc_percent(by_end[MEMCALLER_STACK_NO_RULE], all).text);
	if (by_end[MEMCALLER_STACK_DEPTH_LIMIT] > least)
		mc_profile_warn(
			profile, "cut-depth", false,
			"%s of calls have stacks cut short at the depth limit. %s, up to %d.",
			mc_percent(by_end[MEMCALLER_STACK_DEPTH_LIMIT], all).text,
			profile->command
				? "Record with a larger --depth"
				: "Set a larger MEMCALLER_DEPTH=N in the program's environment",
			MEMCALLER_MAX_DEPTH);
	if (by_end[MEMCALLER_STACK_NO_MODULE] > least)
		mc_profile_warn(
			profile, "cut-no-module", false,
			"%s of calls have stacks cut short in code that is in no file, such as "
			"a JIT compiler's.",
			mc_percent(by_end[MEMCALLER_STACK_NO_MODULE], all).text);
	if (by_end[MEMCALLER_STACK_UNREADABLE] > least)
		mc_profile_warn(
			profile, "cut-unreadable", false,
			"%s of calls have stacks cut short where they lead off the thread's "
			"stack, as a coroutine's do.",
			mc_percent(by_end[MEMCALLER_STACK_UNREADABLE], all).text);
	if (without_modules > least)
		mc_profile_warn(
			profile, "missing-modules", false,
			"%s of calls come from addresses whose modules aren't in the trace. Enable "
			"all of 'memcaller:*' (for the libc wrapper, 'lttng_ust_statedump:*' and "
			"'lttng_ust_lib:*'), and add the session's earlier chunks.",
			mc_percent(without_modules, all).text);
}
