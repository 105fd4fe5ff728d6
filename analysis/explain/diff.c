// SPDX-License-Identifier: MIT
#include "explain/diff.h"

#include <inttypes.h>
#include <string.h>

#include "explain/labels.h"
#include "common/hash.h"
#include "common/names.h"

#define EXACT_KINDS (MC_KIND_BIT(MEMCALLER_KIND_FAULT) - 1)

/* Growth that is no more than this never fails the gate. */
static const int64_t usual_floors[] = {
	[MC_UNIT_COUNT] = 100,
	[MC_UNIT_BYTES] = 64 << 10,
	[MC_UNIT_NS] = 1000000,
	[MC_UNIT_CYCLES] = 10000,
};

#define NO_NAME 0

/* One profile, in terms that both share. */
struct side {
	struct mc_diff *diff;
	enum mc_side which;
	const struct mc_profile *profile;
	uint32_t *names; /* by frame: an id in diff->names, or NO_NAME if it can't be matched */
};

/* What the two sides add to. */
struct comparison {
	GHashTable *helpers; /* of name ids */
	GHashTable *changes; /* by their whole and their name or stack */
	unsigned int kinds;
	bool incidental;
};

static const char *module_name(const struct mc_module *module)
{
	/* Two builds of a program are seldom kept under one name. */
	return module->program ? "program" : mc_file_name(module->path ?: "?");
}

/* An offset means the same in both profiles only if they ran the same build of its module. */
static struct side name_frames(struct mc_diff *diff, enum mc_side which)
{
	const struct mc_profile *profile = diff->profiles[which];
	struct side side = { diff, which, profile,
			     mc_side_table(profile->frames, sizeof(uint32_t)) };
	g_autofree bool *shared = mc_side_table(profile->modules, sizeof(bool));

	for (unsigned int i = 0; i < profile->modules->len; i++)
		shared[i] =
			mc_profile_has_build(diff->profiles[!which], profile->modules->pdata[i]);
	for (unsigned int i = 0; i < profile->frames->len; i++) {
		const struct mc_frame *frame = profile->frames->pdata[i];

		if (frame->function)
			side.names[i] =
				mc_string_id_take(&diff->names, mc_frame_name(frame, false));
		else if (frame->module && shared[frame->module->id])
			side.names[i] = mc_string_id_take(
				&diff->names,
				g_strdup_printf("%s+0x%" PRIx64, module_name(frame->module),
						frame->offset));
	}
	return side;
}

static uint32_t name_at(const struct side *side, uint32_t node)
{
	return side->names[mc_node_frame_id(side->profile, node)];
}

static bool is_runtime(const struct side *side, uint32_t node)
{
	return mc_node_frame(side->profile, node)->origin == MC_ORIGIN_RUNTIME;
}

static void collect_helpers(GHashTable *helpers, const struct side *side)
{
	for (unsigned int i = 0; i < side->profile->rows->len; i++) {
		const struct mc_row *row = mc_profile_row(side->profile, i);

		for (uint32_t node = row->blame; node != row->caller;
		     node = mc_node_parent(side->profile, node))
			g_hash_table_add(helpers, GUINT_TO_POINTER(name_at(side, node)));
	}
}

/* What is a helper in either profile is one in both, or its cost would seem to change hands. */
static void agree_on_caller(struct mc_row *row, const struct side *side, GHashTable *helpers)
{
	mc_for_each_node(node, side->profile, row->blame) {
		if (name_at(side, node) == NO_NAME ||
		    (node != row->blame && is_runtime(side, node)))
			continue;
		row->caller = node;
		if (!g_hash_table_contains(helpers, GUINT_TO_POINTER(name_at(side, node))))
			return;
	}
}

static uint32_t caller_name(const struct mc_row *row, const struct side *side)
{
	const struct mc_frame *caller = mc_row_caller(side->profile, row);

	if (!caller)
		return mc_string_id(&side->diff->names, "(no stack)");
	if (side->names[caller->id] != NO_NAME)
		return side->names[caller->id];
	return mc_string_id_take(
		&side->diff->names,
		g_strdup_printf("(unnamed code in %s)",
				caller->module ? module_name(caller->module) : "no module"));
}

static uint32_t add_to_stack(void *data, uint32_t stack, uint32_t node)
{
	const struct side *side = data;

	if (name_at(side, node) == NO_NAME || is_runtime(side, node))
		return stack;
	return mc_stack_tree_child(&side->diff->stacks, stack, name_at(side, node));
}

static void free_change(void *data)
{
	struct mc_change *change = data;

	g_clear_pointer(&change->parts, g_ptr_array_unref);
	g_free(change);
}

static guint hash_change(const void *key)
{
	const struct mc_change *change = key;

	return mc_hash_pointer(mc_hash_pointer(change->stack, change->whole), change->name);
}

static gboolean same_change(const void *left, const void *right)
{
	const struct mc_change *a = left, *b = right;

	return a->whole == b->whole && a->name == b->name && a->stack == b->stack;
}

static bool have_one_line(const struct mc_profile *profile, const struct mc_row *one,
			  const struct mc_row *other)
{
	const struct mc_frame *a = mc_row_caller(profile, one), *b = mc_row_caller(profile, other);

	return a == b || (a && b && a->file == b->file && a->line == b->line);
}

/* Adds the row to the change with this key. */
static struct mc_change *add_to(GHashTable *changes, struct mc_change key, const struct side *side,
				const struct mc_row *row)
{
	struct mc_change *part = g_hash_table_lookup(changes, &key);
	enum mc_metric metric = side->diff->metric;
	bool present;

	if (!part) {
		key.parts = key.name ? g_ptr_array_new_with_free_func(free_change) : NULL;
		part = g_memdup2(&key, sizeof(key));
		g_hash_table_add(changes, part);
		g_ptr_array_add(key.whole->parts, part);
	}
	present = part->present[side->which];
	part->several_lines |= present && !have_one_line(side->profile, row, part->row);
	if (!present || mc_row_outweighs(side->profile, row, part->row, metric))
		part->row = row;
	part->present[side->which] = true;
	part->estimated |= row->estimated;
	part->values[side->which] =
		mc_metric_combine(metric, part->values[side->which], row->metrics[metric]);
	return part;
}

/* Who happens to make libc grow or trim its memory depends on the layout and on thread timing. */
static bool is_incidental(const struct mc_profile *profile, const struct mc_row *row)
{
	return row->kind == MEMCALLER_KIND_MAP &&
	       (row->inside ||
		(row->stack.node && mc_frame_is_libc(mc_node_frame(profile, row->stack.node))));
}

static void add_side(const struct comparison *comparison, struct side *side)
{
	struct mc_fold stacks = { side->profile, .step = add_to_stack, .data = side };
	struct mc_diff *diff = side->diff;

	for (unsigned int i = 0; i < side->profile->rows->len; i++) {
		struct mc_row *row = mc_profile_row(side->profile, i);
		struct mc_change key = { diff->kinds, .name = memcaller_kind_name(row->kind) };

		if (!(comparison->kinds & MC_KIND_BIT(row->kind)) ||
		    (!comparison->incidental && is_incidental(side->profile, row)))
			continue;
		agree_on_caller(row, side, comparison->helpers);
		key.whole = add_to(comparison->changes, key, side, row);
		key.name = mc_string_at(&diff->names, caller_name(row, side));
		key.whole = add_to(comparison->changes, key, side, row);
		key.name = NULL;
		key.stack = mc_stack_tree_child(
			&diff->stacks, mc_fold_node(&stacks, row->blame ?: row->stack.node),
			mc_string_id(&diff->names, row->tags->op ?: ""));
		add_to(comparison->changes, key, side, row);
	}
	g_free(stacks.known);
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
	return strcmp(mc_string_at(&diff->names, nodes[a].frame),
		      mc_string_at(&diff->names, nodes[b].frame));
}

static int compare_changes(const void *first, const void *second, void *diff)
{
	const struct mc_change *a = *(void *const *)first, *b = *(void *const *)second;

	if (a->fails != b->fails)
		return a->fails ? -1 : 1;
	if (mc_change_size(a) != mc_change_size(b))
		return mc_change_size(a) > mc_change_size(b) ? -1 : 1;
	return a->name ? strcmp(a->name, b->name) : compare_stacks(diff, a->stack, b->stack);
}

const GPtrArray *mc_change_parts(const struct mc_diff *diff, const struct mc_change *change)
{
	g_ptr_array_sort_with_data(change->parts, compare_changes, (void *)diff);
	return change->parts;
}

const struct mc_frame *mc_change_frame(const struct mc_diff *diff, const struct mc_change *change)
{
	return mc_row_caller(diff->profiles[change->present[MC_NEW] ? MC_NEW : MC_OLD],
			     change->row);
}

/* Kinds and callers are gated, and stacks are not. */
static void judge_parts(struct mc_diff *diff, const struct mc_change *whole)
{
	for (unsigned int i = 0; i < whole->parts->len; i++) {
		struct mc_change *change = whole->parts->pdata[i];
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
	for (unsigned int i = 0; i < diff->kinds->parts->len; i++)
		estimated |= ((struct mc_change *)diff->kinds->parts->pdata[i])->estimated;
	if (estimated)
		mc_warn(&diff->warnings, "estimates", false,
			"these are estimates, which differ from one run to the next");
}

bool mc_diff_compare(struct mc_diff *diff, const struct mc_options *options, GError **error)
{
	g_autoptr(GHashTable) helpers = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) changes = g_hash_table_new(hash_change, same_change);
	struct comparison comparison = { helpers, changes, 0, options->kinds || options->op };
	struct side sides[MC_SIDES];

	diff->metric = options->metric < 0 ? MC_METRIC_BYTES : options->metric;
	if (diff->gate.floor < 0)
		diff->gate.floor = usual_floors[mc_metrics[diff->metric].unit];
	comparison.kinds = choose_kinds(diff, options, error);
	if (!comparison.kinds)
		return false;
	diff->kinds = g_new0(struct mc_change, 1);
	diff->kinds->parts = g_ptr_array_new_with_free_func(free_change);
	mc_stack_tree_init(&diff->stacks);
	mc_string_id(&diff->names, ""); /* NO_NAME */
	for (int side = 0; side < MC_SIDES; side++) {
		sides[side] = name_frames(diff, side);
		collect_helpers(helpers, &sides[side]);
	}
	for (int side = 0; side < MC_SIDES; side++) {
		add_side(&comparison, &sides[side]);
		g_free(sides[side].names);
	}
	judge_parts(diff, diff->kinds);
	collect_warnings(diff);
	return true;
}

void mc_diff_clear(struct mc_diff *diff)
{
	g_clear_pointer(&diff->kinds, free_change);
	mc_warnings_clear(&diff->warnings);
	mc_string_table_clear(&diff->names);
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
