// SPDX-License-Identifier: MIT
/*
 * Growing by a fixed step takes twice as many calls to cross each power of two as the one before,
 * whereas growing by a factor takes the same number. The histogram of sizes tells them apart.
 * Random and shrinking sizes spread in the same way, but don't keep enlarging one block.
 */
#include "explain/findings/diagnosis.h"

#define FEWEST_CALLS 1000
#define FEWEST_BYTES (16 << 20)
#define FEWEST_DOUBLINGS 4
#define SHARE_OF_GROWTH 0.9

static bool concerns(const struct mc_case *suspect G_GNUC_UNUSED, const struct mc_row *row)
{
	return mc_row_is_realloc(row);
}

static bool doubles_at(const uint64_t *sizes, unsigned int bucket)
{
	double before = sizes[bucket - 1], here = sizes[bucket];

	return before > 0 && here >= 1.7 * before && here <= 2.3 * before;
}

/* The last bucket of a run of doublings that holds a good part of the calls, or 0. */
static unsigned int end_of_steady_growth(const uint64_t *sizes, uint64_t calls)
{
	unsigned int run = 0, end = 0;

	for (unsigned int bucket = 2; bucket < MEMCALLER_SIZE_BUCKETS; bucket++) {
		run = doubles_at(sizes, bucket) ? run + 1 : 0;
		if (run >= FEWEST_DOUBLINGS && sizes[bucket] >= calls / 8)
			end = bucket;
	}
	return end;
}

static bool diagnose(struct mc_case *suspect)
{
	const struct mc_group *group = suspect->group;
	uint64_t sizes[MEMCALLER_SIZE_BUCKETS];
	unsigned int end;

	mc_group_sizes(group, sizes);
	end = end_of_steady_growth(sizes, group->value);
	if (!end || group->value < FEWEST_CALLS || group->metrics[MC_METRIC_BYTES] < FEWEST_BYTES ||
	    group->metrics[MC_METRIC_REPEATS] < SHARE_OF_GROWTH * group->value)
		return false;
	g_string_printf(suspect->why,
			"%s called realloc %s%s times for %s in all, to grow a buffer in even "
			"steps past %s: any step may copy the whole block",
			suspect->caller, suspect->about, mc_count(group->value).text,
			mc_bytes(group->metrics[MC_METRIC_BYTES]).text,
			mc_size(mc_bucket_floor(end)).text);
	g_string_assign(suspect->advice,
			"double the capacity when it runs out, or allocate the final size at once");
	return true;
}

const struct mc_diagnosis mc_realloc_growth = {
	"realloc-growth", MEMCALLER_KIND_HEAP, MC_METRIC_CALLS, MC_KEY_LINE, concerns, diagnose,
};
