// SPDX-License-Identifier: MIT
#include "explain/ranking.h"

#define NEARLY_ALL 0.95

static GPtrArray *by_own_time(GPtrArray *groups)
{
	mc_for_each(struct mc_group, group, groups)
		group->value = group->own_ns;
	mc_groups_sort(groups);
	return groups;
}

GPtrArray *mc_rank_by_time(const struct mc_profile *profile, const struct mc_options *options)
{
	struct mc_order order = *MC_ORDER(MC_METRIC_TIME_NS, MC_KEY_FUNCTION);
	g_autoptr(GPtrArray) rows = g_ptr_array_sized_new(profile->rows->len);

	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		if (MC_RANKED_KINDS & MC_KIND_BIT(kind))
			g_ptr_array_extend(rows, profile->rows_of[kind], NULL, NULL);
	order.full_names = options->full_names;
	return by_own_time(mc_group_rows(rows, &order));
}

const GPtrArray *mc_ranked_parts(struct mc_group *function, enum mc_key key)
{
	return by_own_time(mc_group_parts(function, key, MC_METRIC_TIME_NS));
}

const char *mc_ranked_place(struct mc_group *function)
{
	const struct mc_group *line = mc_ranked_parts(function, MC_KEY_LINE)->pdata[0];
	const struct mc_frame *frame = mc_row_caller(line->heaviest);
	const char *place = mc_caller_place(line->heaviest, true);

	if (line->value >= NEARLY_ALL * function->value || !frame || !frame->line ||
	    mc_frame_is_libc(frame))
		return place;
	return mc_label("%s, ..", place);
}
