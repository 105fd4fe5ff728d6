// SPDX-License-Identifier: MIT
/* A noted copy was over before we heard of it. It is taken to cost what libc's copies do. */
#include "explain/explain.h"

#define NOTED_OP "user_copy"
#define NS_PER_CALL 5.0
#define NS_PER_BYTE 0.1
/* Less copying than this says little about the machine's speed. */
#define LEAST_EVIDENCE_NS 1e6

static double nominal_ns(const struct mc_row *row)
{
	return NS_PER_CALL * row->metrics[MC_METRIC_CALLS] +
	       NS_PER_BYTE * row->metrics[MC_METRIC_BYTES];
}

void mc_time_noted_copies(struct mc_profile *profile)
{
	double measured = 0, nominal = 0, scale;
	bool any = false;

	mc_for_each(const struct mc_tags, tags, profile->tags)
		any |= !g_strcmp0(tags->op, NOTED_OP);
	if (!any)
		return;
	mc_for_each_row(row, profile->rows)
		if (row->kind == MEMCALLER_KIND_COPY && !mc_row_is(row, NOTED_OP) && row->own_ns) {
			measured += row->own_ns;
			nominal += nominal_ns(row);
		}
	scale = nominal >= LEAST_EVIDENCE_NS ? measured / nominal : 1;
	mc_for_each_row(row, profile->rows)
		if (mc_row_is(row, NOTED_OP))
			row->own_ns = row->metrics[MC_METRIC_TIME_NS] =
				MIN(scale * nominal_ns(row), 0x1p62);
}
