// SPDX-License-Identifier: MIT
#include "analysis/explain/findings/list.h"
#include "explain/findings/diagnosis.h"
#include "explain/explain.h"

#define MOST_OF_ONE_SORT 10

#define DECLARE(name) extern const struct mc_diagnosis name;
#define ADDRESS(name) &(name),

MC_DIAGNOSES(DECLARE)
static const struct mc_diagnosis *const diagnoses[] = { MC_DIAGNOSES(ADDRESS) };

static bool try_caller(struct mc_profile *profile, const struct mc_diagnosis *diagnosis,
		       struct mc_case suspect, const struct mc_group *group)
{
	const struct mc_row *row = group->heaviest;
	bool owner = diagnosis->key == MC_KEY_OWNER;
	g_autoptr(GString) why = g_string_new(NULL), advice = g_string_new(NULL);
	struct mc_finding finding = { .id = diagnosis->id, .kind = diagnosis->kind };

	suspect.group = group;
	suspect.caller = mc_row_label(row, owner);
	suspect.about = group->estimated ? "about " : "";
	suspect.why = why;
	suspect.advice = advice;
	suspect.time_ns = group->metrics[MC_METRIC_TIME_NS];
	if (!diagnosis->diagnose(&suspect))
		return false;
	finding.stack = owner ? row->owner : row->stack;
	finding.why = mc_profile_string(profile, why->str);
	finding.advice = mc_profile_string(profile, advice->str);
	finding.time_ns = suspect.time_ns;
	g_array_append_val(profile->findings, finding);
	return true;
}

static void apply(struct mc_profile *profile, const struct mc_diagnosis *diagnosis,
		  struct mc_fold *suppressed)
{
	struct mc_case suspect = { .profile = profile,
				   .suppressed = suppressed,
				   .all_exited = true };
	const GPtrArray *all = profile->rows_of[diagnosis->kind];
	g_autoptr(GPtrArray) rows = g_ptr_array_new(), groups = NULL;
	g_autoptr(mc_group_t) everyone = NULL;
	unsigned int found = 0;

	mc_for_each(const struct mc_process, process, profile->processes)
		suspect.all_exited &= process->exited;
	mc_for_each_row(row, all)
		if (row->stack.node && (!diagnosis->concerns || diagnosis->concerns(&suspect, row)))
			g_ptr_array_add(rows, row);
	groups = mc_group_rows(rows, MC_ORDER(diagnosis->metric, diagnosis->key));
	everyone = mc_group_sum(rows, groups, diagnosis->metric);
	suspect.everyone = everyone;
	for (; suspect.rank < groups->len && found < MOST_OF_ONE_SORT; suspect.rank++)
		found += try_caller(profile, diagnosis, suspect, groups->pdata[suspect.rank]);
}

static int compare_findings(const void *first, const void *second)
{
	const struct mc_finding *a = first, *b = second;

	return MC_COMPARE(b->time_ns, a->time_ns);
}

void mc_diagnose(struct mc_profile *profile, const GPtrArray *suppressed)
{
	g_auto(mc_fold)
		fold = { profile, mc_is_suppressed, mc_fold_any, .data = (void *)suppressed };

	for (size_t i = 0; i < G_N_ELEMENTS(diagnoses); i++)
		apply(profile, diagnoses[i], suppressed->len ? &fold : NULL);
	g_array_sort(profile->findings, compare_findings);
}
