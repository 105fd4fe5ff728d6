// SPDX-License-Identifier: MIT
#include "explain/diff.h"

#include <inttypes.h>
#include <string.h>

#include "explain/labels.h"
#include "common/hash.h"
#include "common/names.h"
#include "model/fold.h"

#define EXACT_KINDS (MC_KIND_BIT(MEMCALLER_KIND_FAULT) - 1)

/* Growth that is no more than this never fails the gate. */
static const int64_t usual_floors[] = {
	[MC_UNIT_COUNT] = 100,
	[MC_UNIT_BYTES] = 64 << 10,
	[MC_UNIT_NS] = 1000000,
	[MC_UNIT_CYCLES] = 10000,
};

/* One profile. Both are put in the same terms: names, as GQuarks, with 0 for "can't be matched". */
struct side {
	struct mc_diff *diff;
	enum mc_side which;
	struct mc_fold names;
	GHashTable *helpers; /* these two are shared */
	GHashTable *changes; /* by their whole and their name or stack */
};

static const char *module_name(const struct mc_module *module)
{
	/* Two builds of a program are seldom kept under one name. */
	return module->program ? "program" : mc_file_name(module->path);
}

/* An offset means the same in both profiles only if they ran the same build of its module. */
static uint32_t name_frame(void *data, const struct mc_frame *frame)
{
	const struct side *side = data;

	if (frame->function)
		return g_quark_from_string(mc_frame_name(frame, false));
	if (!frame->module ||
	    !mc_profile_has_build(side->diff->profiles[!side->which], frame->module))
		return 0;
	return g_quark_from_string(
		mc_label("%s+0x%" PRIx64, module_name(frame->module), frame->offset));
}

static void *name_at(struct side *side, uint32_t node)
{
	return GUINT_TO_POINTER(mc_fold_any(&side->names, 0, node));
}

static bool is_shown(struct side *side, uint32_t node)
{
	return name_at(side, node) &&
	       mc_node_frame(side->names.profile, node)->origin != MC_ORIGIN_RUNTIME;
}

static uint32_t add_to_stack(struct mc_fold *fold, uint32_t outer, uint32_t node)
{
	return is_shown(fold->data, node) ? mc_fold_into_tree(fold, outer, node) : outer;
}

static void collect_helpers(struct side *side)
{
	mc_for_each_row(row, side->names.profile->rows)
		for (uint32_t node = row->blame; node != row->caller;
		     node = mc_node_parent(side->names.profile, node))
			g_hash_table_add(side->helpers, name_at(side, node));
}

/* What is a helper in either profile is one in both, or its cost would seem to change hands. */
static void agree_on_caller(struct mc_row *row, struct side *side)
{
	mc_for_each_node(node, side->names.profile, row->blame) {
		if (node == row->blame ? !name_at(side, node) : !is_shown(side, node))
			continue;
		row->caller = node;
		if (!g_hash_table_contains(side->helpers, name_at(side, node)))
			return;
	}
}

static const char *caller_name(const struct mc_row *row, struct side *side)
{
	const struct mc_frame *caller = mc_row_caller(row);

	if (!caller)
		return g_intern_static_string("(no stack)");
	return g_quark_to_string(mc_fold_frame(&side->names, caller))
		       ?: mc_label("(unnamed code in %s)",
				   caller->module ? module_name(caller->module) : "no module");
}

static void free_change(void *data)
{
	struct mc_change *change = data;

	g_clear_pointer(&change->parts, g_ptr_array_unref);
	g_free(change);
}

MC_DEFINE_KEY(change, offsetof(struct mc_change, stack) + sizeof(uint32_t))

static bool have_one_line(const struct mc_row *one, const struct mc_row *other)
{
	const struct mc_frame *a = mc_row_caller(one), *b = mc_row_caller(other);

	return a == b || (a && b && a->file == b->file && a->line == b->line);
}

/* Adds the row to the change with this key. */
static struct mc_change *add_to(const struct side *side, struct mc_change key,
				const struct mc_row *row)
{
	struct mc_change *part = g_hash_table_lookup(side->changes, &key);
	enum mc_metric metric = side->diff->metric;
	bool present;

	if (!part) {
		key.parts = key.name ? g_ptr_array_new_with_free_func(free_change) : NULL;
		part = g_memdup2(&key, sizeof(key));
		g_hash_table_add(side->changes, part);
		g_ptr_array_add(key.whole->parts, part);
	}
	present = part->present[side->which];
	part->several_lines |= present && !have_one_line(row, part->row);
	if (!present || mc_row_outweighs(row, part->row, metric))
		part->row = row;
	part->present[side->which] = true;
	part->estimated |= row->estimated;
	part->values[side->which] =
		mc_metric_combine(metric, part->values[side->which], row->metrics[metric]);
	return part;
}

/* Who happens to make libc grow or trim its memory depends on the layout and on thread timing. */
static bool is_incidental(const struct mc_row *row)
{
	return row->kind == MEMCALLER_KIND_MAP && (row->inside || mc_row_is_from_libc(row));
}

static void add_side(struct side *side, unsigned int kinds, bool incidental)
{
	mc_for_each_row(row, side->names.profile->rows) {
		struct mc_change key = { side->diff->kinds,
					 .name = memcaller_kind_name(row->kind) };

		if (!(kinds & MC_KIND_BIT(row->kind)) || (!incidental && is_incidental(row)))
			continue;
		agree_on_caller(row, side);
		key.whole = add_to(side, key, row);
		key.name = caller_name(row, side);
		key.whole = add_to(side, key, row);
		key.name = NULL;
		key.stack = mc_stack_tree_child(
			&side->diff->stacks,
			mc_fold_node(&side->names, row->blame ?: row->stack.node),
			g_quark_from_string(row->tags->op ?: ""));
		add_to(side, key, row);
	}
	mc_fold_clear(&side->names);
}

static int compare_stacks(const struct mc_diff *diff, uint32_t a, uint32_t b)
{
	const struct mc_stack_node *nodes = diff->stacks.nodes;

	while (a && b && nodes[a].frame == nodes[b].frame) {
		a = nodes[a].parent;
		b = nodes[b].parent;
	}
	if (!a || !b)
		return !!a - !!b;
	return strcmp(g_quark_to_string(nodes[a].frame), g_quark_to_string(nodes[b].frame));
}

static int compare_changes(const void *first, const void *second, void *diff)
{
	const struct mc_change *a = *(void *const *)first, *b = *(void *const *)second;
	int order = b->fails - a->fails ?: MC_COMPARE(mc_change_size(b), mc_change_size(a));

	return order
		       ?: a->name ? strcmp(a->name, b->name)
				  : compare_stacks(diff, a->stack, b->stack);
}

const GPtrArray *mc_change_parts(const struct mc_diff *diff, const struct mc_change *change)
{
	g_ptr_array_sort_with_data(change->parts, compare_changes, (void *)diff);
	return change->parts;
}

/* Kinds and callers are gated, and stacks are not. */
static void judge_parts(struct mc_diff *diff, const struct mc_change *whole)
{
	mc_for_each(struct mc_change, change, whole->parts) {
		uint64_t old = change->values[MC_OLD];
		uint64_t growth = change->values[MC_NEW] > old ? mc_change_size(change) : 0;

		change->fails = diff->gate.percent >= 0 && growth > (uint64_t)diff->gate.floor &&
				100.0L * growth > (long double)diff->gate.percent * old;
		diff->fails |= change->fails;
		if (whole == diff->kinds)
			judge_parts(diff, change);
	}
}

static unsigned int recorded_kinds(const struct mc_profile *profile)
{
	unsigned int kinds = profile->kinds;

	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		kinds |= profile->rows_of[kind]->len ? MC_KIND_BIT(kind) : 0;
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
			mc_warn(&diff->warnings, "kind-not-compared", false,
				"%s did not record the kind %s, so it is not compared", lacking,
				memcaller_kind_name(kind));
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

	for (int side = 0; side < MC_SIDES; side++) {
		const struct mc_warnings *list = &diff->profiles[side]->warnings;

		for (unsigned int i = 0; i < list->count; i++)
			mc_warn(&diff->warnings, list->items[i].id, list->items[i].lossy, "%s: %s",
				diff->paths[side], list->items[i].text);
	}
	mc_for_each(const struct mc_change, kind, diff->kinds->parts)
		estimated |= kind->estimated;
	if (estimated)
		mc_warn(&diff->warnings, "estimates", false,
			"these are estimates, which differ from one run to the next");
}

bool mc_diff_compare(struct mc_diff *diff, const struct mc_options *options, GError **error)
{
	g_autoptr(GHashTable) helpers = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) changes = g_hash_table_new(hash_change, same_change);
	struct side sides[MC_SIDES];
	unsigned int kinds;

	diff->metric = options->metric < 0 ? MC_METRIC_BYTES : options->metric;
	if (diff->gate.floor < 0)
		diff->gate.floor = usual_floors[mc_metrics[diff->metric].unit];
	kinds = choose_kinds(diff, options, error);
	if (!kinds)
		return false;
	diff->kinds = g_new0(struct mc_change, 1);
	diff->kinds->parts = g_ptr_array_new_with_free_func(free_change);
	mc_stack_tree_init(&diff->stacks);
	for (int side = 0; side < MC_SIDES; side++) {
		sides[side] = (struct side){ diff, side, .helpers = helpers, .changes = changes };
		sides[side].names =
			(struct mc_fold){ diff->profiles[side], name_frame, add_to_stack,
					  &sides[side], .tree = &diff->stacks };
		collect_helpers(&sides[side]);
	}
	for (int side = 0; side < MC_SIDES; side++)
		add_side(&sides[side], kinds, options->kinds || options->op);
	judge_parts(diff, diff->kinds);
	collect_warnings(diff);
	return true;
}

void mc_diff_clear(struct mc_diff *diff)
{
	g_clear_pointer(&diff->kinds, free_change);
	mc_warnings_clear(&diff->warnings);
	mc_stack_tree_clear(&diff->stacks);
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
