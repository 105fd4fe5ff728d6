// SPDX-License-Identifier: MIT
#include "explain/diff.h"

#include <inttypes.h>
#include <string.h>

#include "explain/labels.h"
#include "explain/origin.h"
#include "common/names.h"

#define EXACT_KINDS (MC_KIND_BIT(MEMCALLER_KIND_FAULT) - 1)

/* Growth that is no more than this never fails the gate. */
static const int64_t usual_floors[] = {
	[MC_UNIT_COUNT] = 100,
	[MC_UNIT_BYTES] = 64 << 10,
	[MC_UNIT_NS] = 1000000,
	[MC_UNIT_CYCLES] = 10000,
};

/* What each frame is called in both profiles, by its id. NULL if it can't be matched. */
struct names {
	char **of;
	bool *runtime;
	unsigned int count;
};

static bool has_build(const struct mc_profile *profile, const struct mc_module *module)
{
	for (unsigned int i = 0; i < profile->modules->len; i++) {
		const struct mc_module *other = profile->modules->pdata[i];

		if (module->build_id
			    ? !g_strcmp0(module->build_id, other->build_id)
			    : module->file_mtime_ns && module->file_size == other->file_size &&
				      module->file_mtime_ns == other->file_mtime_ns)
			return true;
	}
	return false;
}

static const char *module_name(const struct mc_module *module)
{
	/* Two builds of a program are seldom kept under one name. */
	return module->program ? "program" : mc_file_name(module->path ?: "?");
}

/* An offset means the same in both profiles only if they ran the same build of its module. */
static struct names name_frames(const struct mc_profile *profile, const struct mc_profile *other)
{
	struct names names = { mc_side_table(profile->frames, sizeof(char *)),
			       mc_side_table(profile->frames, sizeof(bool)), profile->frames->len };
	g_autofree bool *shared = mc_side_table(profile->modules, sizeof(bool));

	for (unsigned int i = 0; i < profile->modules->len; i++)
		shared[i] = has_build(other, profile->modules->pdata[i]);
	for (unsigned int i = 0; i < names.count; i++) {
		const struct mc_frame *frame = profile->frames->pdata[i];

		names.runtime[i] = mc_frame_origin(frame) == MC_ORIGIN_RUNTIME;
		if (frame->function)
			names.of[i] = mc_frame_name(frame, false);
		else if (frame->module && shared[frame->module->id])
			names.of[i] = g_strdup_printf("%s+0x%" PRIx64, module_name(frame->module),
						      frame->offset);
	}
	return names;
}

static void clear_names(struct names *names)
{
	for (unsigned int i = 0; i < names->count; i++)
		g_free(names->of[i]);
	g_free(names->of);
	g_free(names->runtime);
}

static const char *name_at(const struct names *names, const struct mc_row *row, int32_t position)
{
	return names->of[row->stack->frames[position]->id];
}

static void collect_helpers(GHashTable *helpers, const struct mc_profile *profile,
			    const struct names *names)
{
	for (unsigned int i = 0; i < profile->rows->len; i++) {
		const struct mc_row *row = mc_profile_row(profile, i);

		for (int32_t at = MAX(row->blame, 0); at < row->caller; at++)
			if (name_at(names, row, at))
				g_hash_table_add(helpers, (char *)name_at(names, row, at));
	}
}

/* What is a helper in either profile is one in both, or its cost would seem to change hands. */
static void agree_on_caller(struct mc_row *row, const struct names *names, GHashTable *helpers)
{
	for (int32_t at = row->blame; at >= 0 && at < (int32_t)row->stack->depth; at++) {
		const char *name = name_at(names, row, at);

		if (!name || (at > row->blame && names->runtime[row->stack->frames[at]->id]))
			continue;
		row->caller = at;
		if (!g_hash_table_contains(helpers, name))
			return;
	}
}

static char *caller_name(const struct mc_row *row, const struct names *names)
{
	const struct mc_frame *caller = mc_row_caller(row);

	if (!caller)
		return g_strdup("(no stack)");
	if (names->of[caller->id])
		return g_strdup(names->of[caller->id]);
	return g_strdup_printf("(unnamed code in %s)",
			       caller->module ? module_name(caller->module) : "no module");
}

static char *stack_name(const struct mc_row *row, const struct names *names)
{
	GString *text = g_string_new(row->op);

	for (uint32_t at = MAX(row->blame, 0); at < row->stack->depth; at++) {
		if (name_at(names, row, at) && !names->runtime[row->stack->frames[at]->id]) {
			g_autofree char *name = mc_printable(name_at(names, row, at));

			g_string_append_printf(text, "\n%s", name);
		}
	}
	return g_string_free(text, FALSE);
}

static void free_change(void *data)
{
	struct mc_change *change = data;

	g_clear_pointer(&change->by_name, g_hash_table_unref);
	g_ptr_array_unref(change->parts);
	g_free(change->name);
	g_free(change);
}

static struct mc_change *new_change(char *name)
{
	struct mc_change *change = g_new0(struct mc_change, 1);

	change->name = name;
	change->parts = g_ptr_array_new_with_free_func(free_change);
	return change;
}

static bool have_one_line(const struct mc_row *one, const struct mc_row *other)
{
	const struct mc_frame *a = mc_row_caller(one), *b = mc_row_caller(other);

	return a == b || (a && b && a->file == b->file && a->line == b->line);
}

/* Adds the row to the part that has this name, which it takes. */
static struct mc_change *add_to_part(struct mc_change *whole, char *name, const struct mc_row *row,
				     enum mc_side side, enum mc_metric metric)
{
	struct mc_change *part;

	if (!whole->by_name)
		whole->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	part = g_hash_table_lookup(whole->by_name, name);
	if (part) {
		g_free(name);
	} else {
		part = new_change(name);
		g_hash_table_insert(whole->by_name, name, part);
		g_ptr_array_add(whole->parts, part);
	}
	if (part->present[side] && !have_one_line(row, part->row))
		part->several_lines[side] = true;
	if (!part->present[side] || row->metrics[metric] > part->row->metrics[metric])
		part->row = row;
	part->present[side] = true;
	part->estimated |= row->estimated;
	part->values[side] = mc_metric_combine(metric, part->values[side], row->metrics[metric]);
	return part;
}

/* Who happens to make libc grow or trim its memory depends on the layout and on thread timing. */
static bool is_incidental(const struct mc_row *row)
{
	return row->kind == MEMCALLER_KIND_MAP &&
	       (row->inside || (row->stack->depth && mc_frame_is_libc(row->stack->frames[0])));
}

static void add_profile(struct mc_diff *diff, enum mc_side side, const struct names *names,
			GHashTable *helpers, unsigned int kinds, bool incidental)
{
	for (unsigned int i = 0; i < diff->profiles[side]->rows->len; i++) {
		struct mc_row *row = mc_profile_row(diff->profiles[side], i);
		struct mc_change *change = diff->kinds;

		if (!(kinds & MC_KIND_BIT(row->kind)) || (!incidental && is_incidental(row)))
			continue;
		agree_on_caller(row, names, helpers);
		change = add_to_part(change, g_strdup(memcaller_kind_name(row->kind)), row, side,
				     diff->metric);
		change = add_to_part(change, caller_name(row, names), row, side, diff->metric);
		add_to_part(change, stack_name(row, names), row, side, diff->metric);
	}
}

static int compare_changes(const void *first, const void *second)
{
	const struct mc_change *a = *(void *const *)first, *b = *(void *const *)second;

	if (a->fails != b->fails)
		return a->fails ? -1 : 1;
	if (mc_change_size(a) != mc_change_size(b))
		return mc_change_size(a) > mc_change_size(b) ? -1 : 1;
	return strcmp(a->name, b->name);
}

static void judge(struct mc_diff *diff, struct mc_change *change, int levels_gated)
{
	uint64_t growth =
		change->values[MC_NEW] > change->values[MC_OLD] ? mc_change_size(change) : 0;

	change->fails = levels_gated > 0 && diff->gate.percent >= 0 &&
			growth > (uint64_t)diff->gate.floor &&
			100.0L * growth > (long double)diff->gate.percent * change->values[MC_OLD];
	diff->fails |= change->fails;
	for (unsigned int i = 0; i < change->parts->len; i++)
		judge(diff, change->parts->pdata[i], levels_gated - 1);
	g_ptr_array_sort(change->parts, compare_changes);
}

static unsigned int recorded_kinds(const struct mc_profile *profile)
{
	unsigned int kinds = profile->kinds;

	for (unsigned int i = 0; i < profile->rows->len; i++)
		kinds |= MC_KIND_BIT(mc_profile_row(profile, i)->kind);
	return kinds;
}

/* A kind that one side didn't record would seem to have appeared or vanished. */
static unsigned int choose_kinds(struct mc_diff *diff, const struct mc_options *options,
				 GError **error)
{
	unsigned int wanted = (options->kinds ?: EXACT_KINDS) & mc_metrics[diff->metric].kinds;
	unsigned int old = recorded_kinds(diff->profiles[MC_OLD]);
	unsigned int new = recorded_kinds(diff->profiles[MC_NEW]);

	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++) {
		const char *lacking = diff->paths[old & MC_KIND_BIT(kind) ? MC_NEW : MC_OLD];

		if (options->kinds & ~(old & new) & MC_KIND_BIT(kind))
			return mc_fail(error, "%s did not record the kind %s: add it to --track",
				       lacking, memcaller_kind_name(kind));
		if (wanted & (old ^ new) & MC_KIND_BIT(kind))
			g_ptr_array_add(
				diff->warnings,
				g_strdup_printf(
					"%s did not record the kind %s, so it is not compared",
					lacking, memcaller_kind_name(kind)));
	}
	if (!(wanted & old & new))
		return mc_fail(
			error,
			"the traces have no kind in common with the metric %s: see --kind and --metric",
			mc_metrics[diff->metric].name);
	return wanted & old & new;
}

static void collect_warnings(struct mc_diff *diff)
{
	bool estimated = mc_metrics[diff->metric].unit == MC_UNIT_NS;

	for (int side = 0; side < MC_SIDES; side++)
		for (unsigned int i = 0; i < diff->profiles[side]->warnings->len; i++)
			g_ptr_array_add(
				diff->warnings,
				g_strdup_printf("%s: %s", diff->paths[side],
						(char *)diff->profiles[side]->warnings->pdata[i]));
	for (unsigned int i = 0; i < diff->kinds->parts->len; i++)
		estimated |= ((struct mc_change *)diff->kinds->parts->pdata[i])->estimated;
	if (estimated)
		g_ptr_array_add(
			diff->warnings,
			g_strdup("these are estimates, which differ from one run to the next"));
}

bool mc_diff_compare(struct mc_diff *diff, const struct mc_options *options, GError **error)
{
	g_autoptr(GHashTable) helpers = g_hash_table_new(g_str_hash, g_str_equal);
	struct names names[MC_SIDES];
	unsigned int kinds;

	diff->metric = options->metric < 0 ? MC_METRIC_BYTES : options->metric;
	diff->warnings = g_ptr_array_new_with_free_func(g_free);
	diff->kinds = new_change(NULL);
	if (diff->gate.floor < 0)
		diff->gate.floor = usual_floors[mc_metrics[diff->metric].unit];
	kinds = choose_kinds(diff, options, error);
	if (!kinds)
		return false;
	for (int side = 0; side < MC_SIDES; side++) {
		names[side] = name_frames(diff->profiles[side], diff->profiles[!side]);
		collect_helpers(helpers, diff->profiles[side], &names[side]);
	}
	for (int side = 0; side < MC_SIDES; side++)
		add_profile(diff, side, &names[side], helpers, kinds,
			    options->kinds || options->op);
	for (int side = 0; side < MC_SIDES; side++)
		clear_names(&names[side]);
	judge(diff, diff->kinds, 3); /* The root has no values; kinds and callers are gated. */
	collect_warnings(diff);
	return true;
}

void mc_diff_clear(struct mc_diff *diff)
{
	g_clear_pointer(&diff->kinds, free_change);
	g_clear_pointer(&diff->warnings, g_ptr_array_unref);
	for (int side = 0; side < MC_SIDES; side++)
		g_clear_pointer(&diff->profiles[side], mc_profile_free);
}

const char *mc_change_status(const struct mc_change *change)
{
	if (!mc_change_size(change))
		return "unchanged";
	if (!change->present[MC_OLD] || !change->present[MC_NEW])
		return change->present[MC_NEW] ? "appeared" : "vanished";
	return change->values[MC_NEW] > change->values[MC_OLD] ? "grew" : "shrank";
}
