// SPDX-License-Identifier: MIT
/*
 * Blocks that were live at their process's own exit: a leak or a cache. A table that is made once
 * and kept is no cause for alarm.
 */
#include "common/names.h"
#include "explain/findings/diagnosis.h"

#define FEWEST_BLOCKS 8
#define FEWEST_BYTES (64 << 10)
#define BYTES_THAT_ALWAYS_MATTER (16 << 20)

static bool belongs_to_runtime(const struct mc_row *row)
{
	/* The functions of libc whose result the caller must release. */
	static const char *const handing_over[] = {
		"dup",		"asprintf",
		"getline",	"getdelim",
		"realpath",	"canonicalize",
		"getcwd",	"get_current",
		"fopen",	"fdopen",
		"popen",	"memstream",
		"opendir",	"scandir",
		"glob",		"getaddrinfo",
		"getifaddrs",	"regcomp",
		"obstack",	"tsearch",
		"reallocarray", "backtrace_symbols",
		NULL,
	};
	static const char *const keeping[] = { "std::locale", "std::ios_base", "__cxa_", "GOMP_",
					       NULL };
	const struct mc_frame *entry = NULL; /* by which it last entered the runtime */

	if (!row->blame)
		return true;
	mc_for_each_node(node, row->tags->profile, row->stack.node) {
		if (mc_row_frame(row, node)->origin != MC_ORIGIN_RUNTIME)
			break;
		entry = mc_row_frame(row, node);
	}
	if (entry && mc_frame_is_libc(entry))
		return !mc_contains_any(entry->function, handing_over);
	return entry && mc_contains_any(entry->function, keeping);
}

static bool concerns(const struct mc_case *suspect, const struct mc_row *row)
{
	return row->metrics[MC_METRIC_LIVE_BYTES] && !mc_row_is(row, "pool_alloc") &&
	       (row->tags->process ? row->tags->process->exited : suspect->all_exited) &&
	       !belongs_to_runtime(row) &&
	       !(suspect->suppressed && mc_fold_node(suspect->suppressed, row->stack.node));
}

static bool diagnose(struct mc_case *suspect)
{
	const struct mc_group *group = suspect->group;
	uint64_t blocks = group->metrics[MC_METRIC_LIVE_BLOCKS];
	const struct mc_frame *blamed = mc_row_frame(group->heaviest, group->heaviest->blame);
	/* Installed tools commonly leave their data for the exit to release. */
	bool suspicious = blocks >= FEWEST_BLOCKS && blamed->origin == MC_ORIGIN_USER;

	if (group->value < (suspicious ? FEWEST_BYTES : BYTES_THAT_ALWAYS_MATTER))
		return false;
	g_string_printf(suspect->why,
			"%s%s in %s block%s from %s had not been freed when the process exited",
			suspect->about, mc_bytes(group->value).text, mc_count(blocks).text,
			mc_plural(blocks), suspect->caller);
	g_string_assign(suspect->advice, "free each after its last use or, if they are meant to "
					 "stay, name the function in a --suppressions file");
	suspect->time_ns = 0;
	return true;
}

const struct mc_diagnosis mc_never_freed = {
	"never-freed", MEMCALLER_KIND_HEAP, MC_METRIC_LIVE_BYTES, MC_KEY_LINE, concerns, diagnose,
};
