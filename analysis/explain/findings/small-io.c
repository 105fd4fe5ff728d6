// SPDX-License-Identifier: MIT
/* For a few bytes, entering the kernel costs far more than the copy. */
#include "explain/findings/diagnosis.h"

#define FEWEST_CALLS 10000
#define SMALL 512

static const char *remedy_for(const char *op)
{
	if (strstr(op, "read"))
		return "read larger blocks and parse them in memory, or use stdio with a buffer";
	if (g_str_has_prefix(op, "recv"))
		return "receive into a larger buffer, or take several messages with recvmmsg";
	if (g_str_has_prefix(op, "send"))
		return "gather the data before sending, or send several messages with sendmmsg";
	return "gather the data in a buffer (stdio, without flushing each piece) or use writev";
}

static bool diagnose(struct mc_case *suspect)
{
	const struct mc_group *group = suspect->group;
	uint64_t sizes[MEMCALLER_SIZE_BUCKETS], small = 0;

	mc_group_sizes(group, sizes);
	/* Bucket 0 is the end of a file, which no buffer would save. */
	for (unsigned int bucket = 1; mc_bucket_floor(bucket) < SMALL; bucket++)
		small += sizes[bucket];
	if (small < FEWEST_CALLS || small < group->value / 2)
		return false;
	g_string_printf(suspect->why,
			"%s made %s%s %s system calls of under %d bytes: entering the kernel "
			"costs more than copying so little",
			suspect->caller, suspect->about, mc_count(small).text,
			group->heaviest->tags->op ?: "I/O", SMALL);
	g_string_assign(suspect->advice, remedy_for(group->heaviest->tags->op ?: ""));
	return true;
}

const struct mc_diagnosis mc_small_io = {
	"small-io", MEMCALLER_KIND_IO, MC_METRIC_CALLS, MC_KEY_LINE, NULL, diagnose,
};
