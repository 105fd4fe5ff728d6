// SPDX-License-Identifier: MIT
/* glibc reserves a thread's arena unreadable, and opens it with mprotect as malloc needs more. */
#include "explain/findings/diagnosis.h"

#define FEWEST_CALLS 1000
#define SMALLEST_SHARE 0.1

static bool concerns(const struct mc_case *suspect G_GNUC_UNUSED, const struct mc_row *row)
{
	return mc_row_is(row, "mprotect") && mc_row_in_glibc_malloc(row);
}

static bool diagnose(struct mc_case *suspect)
{
	const struct mc_group *group = suspect->group, *everyone = suspect->everyone;

	/* Many callers may share the growth, and then the greatest stands for them. */
	if (everyone->value < FEWEST_CALLS ||
	    (suspect->rank && group->value < SMALLEST_SHARE * everyone->value))
		return false;
	g_string_printf(suspect->why,
			"malloc called mprotect %s%s times for %s: glibc grows a thread's arena "
			"only as far as each request needs, here %s at a time",
			suspect->about, mc_count(group->value).text, suspect->caller,
			mc_size(group->metrics[MC_METRIC_BYTES] / MAX(group->value, 1)).text);
	g_string_assign(suspect->advice, "take many objects from each block");
	if (mc_thresholds_pay(suspect->profile, everyone->value)) {
		g_string_append(suspect->advice, ", or set all of MALLOC_TOP_PAD_=16777216 ");
		mc_append_thresholds(suspect->advice, 0, 0);
	}
	return true;
}

const struct mc_diagnosis mc_arena_growth = {
	"arena-growth", MEMCALLER_KIND_MAP, MC_METRIC_CALLS, MC_KEY_LINE, concerns, diagnose,
};
