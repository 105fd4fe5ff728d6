// SPDX-License-Identifier: MIT
#include "explain/explain.h"

#include "explain/groups.h"

bool mc_explain_check(const struct mc_options *options, GError **error)
{
	g_autoptr(GPtrArray) suppressed = NULL;
	struct mc_order order;

	if (!mc_order_parse(&order, options, error))
		return false;
	if (order.metric >= 0 && options->kinds &&
	    !(mc_metrics[order.metric].kinds & options->kinds))
		return mc_fail(error, "no kind that --kind names has the metric %s; leave one out",
			       mc_metrics[order.metric].name);
	suppressed = mc_suppressions_load(options->suppressions, error);
	return suppressed;
}

bool mc_explain(struct mc_profile *profile, const struct mc_options *options, GError **error)
{
	g_autoptr(GPtrArray) suppressed = mc_suppressions_load(options->suppressions, error);

	if (!suppressed)
		return false;
	mc_blame(profile, options);
	mc_find_nesting(profile);
	mc_time_noted_copies(profile);
	mc_select_stacks(profile, options);
	mc_diagnose(profile, suppressed);
	mc_select_kinds(profile, options);
	return true;
}
