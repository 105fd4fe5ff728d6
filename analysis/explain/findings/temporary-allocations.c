// SPDX-License-Identifier: MIT
/* A block that is freed before the thread allocates another needn't come from the heap. */
#include "explain/findings/diagnosis.h"

#define FEWEST_BLOCKS 100000
#define LARGEST_ON_STACK 8192

/* A block that realloc replaces lives on in the next one. */
static bool concerns(const struct mc_case *suspect G_GNUC_UNUSED, const struct mc_row *row)
{
	return !mc_row_is_realloc(row) && !mc_row_is(row, "pool_alloc");
}

static bool diagnose(struct mc_case *suspect)
{
	const struct mc_group *group = suspect->group;
	uint64_t calls = group->metrics[MC_METRIC_CALLS];

	if (group->value < FEWEST_BLOCKS || group->value < calls / 2 || !calls)
		return false;
	g_string_printf(suspect->why,
			"%s allocated %s%s blocks, %s on average, and %s of them were freed before "
			"the next allocation",
			suspect->caller, suspect->about, mc_count(calls).text,
			mc_size(group->metrics[MC_METRIC_BYTES] / calls).text,
			mc_percent(group->value, calls).text);
	g_string_assign(suspect->advice,
			mc_group_size_limit(group) <= LARGEST_ON_STACK
				? "a buffer on the stack, or one that is kept between calls"
				: "a buffer that is kept between calls");
	return true;
}

const struct mc_diagnosis mc_temporary_allocations = {
	"temporary-allocations",
	MEMCALLER_KIND_HEAP,
	MC_METRIC_TEMPORARY,
	MC_KEY_LINE,
	concerns,
	diagnose,
};
