// SPDX-License-Identifier: MIT
#include "explain/findings/findings.h"

#include "explain/labels.h"
#include "explain/origin.h"
#include "explain/findings/diagnosis.h"
#include "explain/findings/suppressions.h"

#define MOST_OF_ONE_SORT 10

static const struct mc_diagnosis *const diagnoses[] = {
	&mc_arena_growth,   &mc_thread_stack_churn,    &mc_fresh_buffers, &mc_small_io,
	&mc_realloc_growth, &mc_temporary_allocations, &mc_never_freed,
};

bool mc_row_in_libc(const struct mc_row *row, const char *function)
{
	for (uint32_t i = 0; i < row->stack->depth && mc_frame_is_libc(row->stack->frames[i]); i++)
		if (!g_strcmp0(mc_public_name(row->stack->frames[i]), function))
			return true;
	return false;
}

bool mc_row_in_allocator(const struct mc_row *row)
{
	static const char *const entries[] = { "malloc",	"calloc",	 "realloc",
					       "free",		"cfree",	 "memalign",
					       "aligned_alloc", "posix_memalign" };

	for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
		if (mc_row_in_libc(row, entries[i]))
			return true;
	/* In a stripped libc, a tail call leaves no frame with a name. */
	return row->inside && row->inside->kind == MEMCALLER_KIND_HEAP;
}

static bool try_caller(struct mc_profile *profile, const struct mc_diagnosis *diagnosis,
		       struct mc_case suspect, const struct mc_group *group)
{
	const struct mc_row *row = group->heaviest;
	bool owner = diagnosis->key == MC_KEY_OWNER;
	g_autofree char *caller = owner ? mc_stack_label(row->owner, row->owner_caller)
					: mc_stack_label(row->stack, row->caller);
	g_autoptr(GString) why = g_string_new(NULL), advice = g_string_new(NULL);
	struct mc_finding finding = { .id = diagnosis->id, .kind = diagnosis->kind };

	suspect.group = group;
	suspect.caller = caller;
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
		  const GPtrArray *suppressed)
{
	struct mc_case suspect = { .profile = profile, .suppressed = suppressed };
	g_autoptr(GPtrArray) rows = g_ptr_array_new(), groups = NULL;
	g_autoptr(mc_group_t) everyone = NULL;
	unsigned int found = 0;

	for (unsigned int i = 0; i < profile->rows->len; i++) {
		struct mc_row *row = mc_profile_row(profile, i);

		if (row->kind == diagnosis->kind && row->stack->depth &&
		    (!diagnosis->concerns || diagnosis->concerns(&suspect, row)))
			g_ptr_array_add(rows, row);
	}
	everyone = mc_group_all(rows, diagnosis->metric);
	suspect.everyone = everyone;
	groups = mc_group_rows(rows, MC_ORDER(diagnosis->metric, diagnosis->key));
	for (; suspect.rank < groups->len && found < MOST_OF_ONE_SORT; suspect.rank++)
		found += try_caller(profile, diagnosis, suspect, groups->pdata[suspect.rank]);
}

static int compare_findings(const void *first, const void *second)
{
	const struct mc_finding *a = first, *b = second;

	return (a->time_ns < b->time_ns) - (a->time_ns > b->time_ns);
}

bool mc_findings_check(const struct mc_options *options, GError **error)
{
	g_autoptr(GPtrArray) suppressed = mc_suppressions_load(options->suppressions, error);

	return suppressed;
}

bool mc_find(struct mc_profile *profile, const struct mc_options *options, GError **error)
{
	g_autoptr(GPtrArray) suppressed = mc_suppressions_load(options->suppressions, error);

	if (!suppressed)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(diagnoses); i++)
		apply(profile, diagnoses[i], suppressed);
	g_array_sort(profile->findings, compare_findings);
	return true;
}
