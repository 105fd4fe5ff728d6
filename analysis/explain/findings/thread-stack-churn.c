// SPDX-License-Identifier: MIT
/* glibc keeps 40 MiB of finished threads' stacks. Past that, it maps and unmaps one each time. */
#include "explain/findings/diagnosis.h"

#define FEWEST_STACKS 200
/* A pool that is started once replaces none of its stacks, and one that is restarted, half. */
#define SHARE_REPLACED 0.6

static bool concerns(const struct mc_case *suspect G_GNUC_UNUSED, const struct mc_row *row)
{
	return mc_row_is(row, "mmap") && mc_row_in_libc(row, "pthread_create") &&
	       !mc_row_in_allocator(row);
}

static bool diagnose(struct mc_case *suspect)
{
	uint64_t stacks = suspect->group->value;

	if (stacks < FEWEST_STACKS ||
	    suspect->group->metrics[MC_METRIC_REPEATS] < SHARE_REPLACED * stacks)
		return false;
	g_string_printf(
		suspect->why,
		"pthread_create mapped %s%s new stacks of %s for %s, each with a guard page (an "
		"mprotect or madvise): glibc reuses only 40 MiB of finished threads' stacks",
		suspect->about, mc_count(stacks).text,
		mc_size(suspect->group->metrics[MC_METRIC_BYTES] / stacks).text, suspect->caller);
	g_string_assign(suspect->advice,
			"a pool of threads, smaller stacks (pthread_attr_setstacksize), or "
			"GLIBC_TUNABLES=glibc.pthread.stack_cache_size=1073741824");
	return true;
}

const struct mc_diagnosis mc_thread_stack_churn = {
	"thread-stack-churn", MEMCALLER_KIND_MAP, MC_METRIC_CALLS, MC_KEY_LINE, concerns, diagnose,
};
