// SPDX-License-Identifier: MIT
/* Callgrind's format, for callgrind_annotate and KCachegrind. */
#include <inttypes.h>

#include "report/export.h"

#define UNKNOWN "???"

/* The format numbers each name when it first appears, in three separate series. */
enum series {
	OBJECT,
	SOURCE,
	FUNCTION,
	SERIES_COUNT
};

/* What a function's line spends in a callee, or with none, by calling the traced function. */
struct cost {
	uint32_t caller;
	uint32_t line;
	uint32_t callee;
	unsigned int level; /* of the callee in a recursion, from 1 */
	uint64_t calls;
	uint64_t values[];
};

/* A function or a cost is known by three numbers, and its id is their path in a tree. */
struct graph {
	const struct mc_columns *columns;
	struct mc_stack_tree functions; /* the GQuarks of the three names */
	struct mc_stack_tree cost_ids;	/* caller, line and callee */
	GPtrArray *costs;		/* by id, with gaps */
	struct mc_fold calls;		/* a frame's function, and the cost of the call to a node */
	struct mc_string_table numbers[SERIES_COUNT];
};

static uint32_t id_of(struct mc_stack_tree *tree, uint32_t first, uint32_t second, uint32_t third)
{
	uint32_t id = mc_stack_tree_child(tree, 0, first);

	return mc_stack_tree_child(tree, mc_stack_tree_child(tree, id, second), third);
}

static uint32_t get_function(struct graph *graph, const char *object, const char *source,
			     const char *name)
{
	return id_of(&graph->functions, g_quark_from_string(mc_shown(object ?: UNKNOWN)),
		     g_quark_from_string(mc_shown(source ?: UNKNOWN)), g_quark_from_string(name));
}

static uint32_t function_of(void *graph, const struct mc_frame *frame)
{
	return get_function(graph, frame->module ? frame->module->path : NULL, frame->file,
			    mc_export_frame_name(frame));
}

static struct cost *cost_at(const struct graph *graph, uint32_t id)
{
	return graph->costs->pdata[id];
}

/* Of the line at a node, which was reached by the "outer" call. */
static uint32_t get_cost(struct graph *graph, uint32_t outer, uint32_t node, uint32_t callee,
			 unsigned int level)
{
	struct cost like = { outer ? cost_at(graph, outer)->callee : 0,
			     node ? mc_node_frame(graph->calls.profile, node)->line : 0, callee,
			     .level = level };
	uint32_t id = id_of(&graph->cost_ids, like.caller, like.line, callee);

	if (id >= graph->costs->len) {
		g_ptr_array_set_size(graph->costs, id);
		g_ptr_array_add(graph->costs,
				g_malloc0(sizeof(like) + graph->columns->count * sizeof(uint64_t)));
		*cost_at(graph, id) = like;
	}
	return id;
}

/* Readers would count a recursion's cost once for each level, so each is a function: f, f'2, ... */
static uint32_t add_call(struct mc_fold *calls, uint32_t outer, uint32_t node)
{
	struct graph *graph = calls->data;
	uint32_t function = mc_fold_any(calls, 0, node),
		 parent = mc_node_parent(calls->profile, node);
	struct mc_stack_node name = graph->functions.nodes[function];
	uint32_t same = parent;
	unsigned int level = 1;

	while (same && calls->by_frame[mc_node_frame_id(calls->profile, same)] != function + 1)
		same = mc_node_parent(calls->profile, same);
	if (same) {
		level = cost_at(graph, mc_fold_node(calls, same))->level + 1;
		function = mc_stack_tree_child(
			&graph->functions, name.parent,
			g_quark_from_string(
				mc_label("%s'%u", g_quark_to_string(name.frame), level)));
	}
	return get_cost(graph, outer, parent, function, level);
}

/* A kind's columns lie together, from "first" to before "end". */
static void charge(const struct graph *graph, uint32_t id, const struct mc_row *row,
		   unsigned int first, unsigned int end)
{
	struct cost *cost = cost_at(graph, id);

	cost->calls = mc_saturating_add(cost->calls, row->metrics[MC_METRIC_CALLS]);
	for (unsigned int i = first; i < end; i++)
		cost->values[i] = mc_saturating_add(cost->values[i],
						    row->metrics[graph->columns->items[i].metric]);
}

static void add_row(struct graph *graph, const struct mc_row *row)
{
	const struct mc_column *columns = graph->columns->items;
	uint32_t last = mc_fold_node(&graph->calls, row->stack.node);
	unsigned int first = 0, end = graph->columns->count;

	while (columns[first].kind != row->kind)
		first++;
	while (columns[end - 1].kind != row->kind)
		end--;
	charge(graph, graph->calls.root, row, first, end);
	mc_for_each_node(node, graph->calls.profile, row->stack.node)
		charge(graph, mc_fold_node(&graph->calls, node), row, first, end);
	if (!row->stack.node) {
		last = get_cost(graph, last, 0,
				get_function(graph, NULL, NULL, mc_export_no_stack_name(row)), 1);
		charge(graph, last, row, first, end);
	}
	charge(graph, get_cost(graph, last, row->stack.node, 0, 0), row, first, end);
}

/* Prints the names along a function's path, of which this is the one in the series. */
static void print_names(struct graph *graph, uint32_t id, enum series series, bool called,
			FILE *out)
{
	static const char *const keys[2][SERIES_COUNT] = { { "ob", "fl", "fn" },
							   { "cob", "cfi", "cfn" } };
	const char *name = g_quark_to_string(graph->functions.nodes[id].frame);
	uint32_t known = graph->numbers[series].count;
	uint32_t number = mc_string_id(&graph->numbers[series], name) + 1;

	if (series != OBJECT)
		print_names(graph, graph->functions.nodes[id].parent, series - 1, called, out);
	fprintf(out, "%s=(%u)%s%s\n", keys[called][series], number, number > known ? " " : "",
		number > known ? name : "");
}

static void print_values(const struct graph *graph, const struct cost *cost, FILE *out)
{
	unsigned int count = graph->columns->count;

	while (count > 1 && !cost->values[count - 1])
		count--;
	for (unsigned int i = 0; i < count; i++)
		fprintf(out, " %" PRIu64, cost->values[i]);
	fputc('\n', out);
}

static int compare_callers(const void *first, const void *second)
{
	const struct cost *a = *(void *const *)first, *b = *(void *const *)second;

	return (int)(a ? a->caller : 0) - (int)(b ? b->caller : 0);
}

static void print_costs(struct graph *graph, FILE *out)
{
	uint32_t function = 0;

	g_ptr_array_sort(graph->costs, compare_callers);
	mc_for_each(const struct cost, cost, graph->costs) {
		if (!cost || !cost->caller)
			continue;
		if (cost->caller != function) {
			fputc('\n', out);
			print_names(graph, function = cost->caller, FUNCTION, false, out);
		}
		if (cost->callee) {
			print_names(graph, cost->callee, FUNCTION, true, out);
			/* With a count of 0, readers take the cost for the caller's own. */
			fprintf(out, "calls=%" PRIu64 " 0\n", MAX(cost->calls, 1));
		}
		fprintf(out, "%" PRIu32, cost->line);
		print_values(graph, cost, out);
	}
}

static void print_header(const struct graph *graph, const struct mc_profile *profile, FILE *out)
{
	g_autoptr(GPtrArray) remarks = mc_export_remarks(profile);

	fprintf(out, "# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\ncmd: %s\n",
		mc_shown(profile->command ?: "unknown"));
	mc_for_each(const char, remark, remarks)
		fprintf(out, "desc: Note: %s\n", remark);
	fputs("positions: line\nevents:", out);
	for (unsigned int i = 0; i < graph->columns->count; i++)
		fprintf(out, " %s", mc_column_name(&graph->columns->items[i]));
	fputs("\nsummary:", out);
	print_values(graph, cost_at(graph, graph->calls.root), out);
}

void mc_write_callgrind(const struct mc_profile *profile, const struct mc_options *options,
			FILE *out)
{
	struct mc_columns columns = mc_export_columns(profile, options);
	g_autoptr(GPtrArray) costs = g_ptr_array_new_with_free_func(g_free);
	struct graph graph = { &columns, .costs = costs };

	mc_stack_tree_init(&graph.functions);
	mc_stack_tree_init(&graph.cost_ids);
	graph.calls = (struct mc_fold){ profile, function_of, add_call, .data = &graph };
	/* All stacks hang from one root, since readers take a function's total from its callers. */
	graph.calls.root = get_cost(&graph, 0, 0, get_function(&graph, NULL, NULL, "[all]"), 1);
	mc_for_each_row(row, profile->rows)
		if (mc_export_wants(&columns, row))
			add_row(&graph, row);
	print_header(&graph, profile, out);
	print_costs(&graph, out);
	for (int series = 0; series < SERIES_COUNT; series++)
		mc_string_table_clear(&graph.numbers[series]);
	mc_fold_clear(&graph.calls);
	mc_stack_tree_clear(&graph.functions);
	mc_stack_tree_clear(&graph.cost_ids);
}
