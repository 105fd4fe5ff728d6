// SPDX-License-Identifier: MIT
/* Callgrind's format, for callgrind_annotate and KCachegrind. */
#include <inttypes.h>

#include "report/export.h"
#include "report/formats.h"
#include "common/names.h"

#define UNKNOWN "???"

/* The format numbers each name when it first appears, in three separate series. */
enum series {
	OBJECT,
	SOURCE,
	FUNCTION,
	SERIES_COUNT
};

struct function {
	const char *names[SERIES_COUNT];
	/* Its struct cost, in the order of creation. */
	GPtrArray *costs;
	/* The same function one level deeper in a recursion. */
	struct function *deeper;
	unsigned int level;
};

/* What a line spends in a callee, or with none, by calling the traced function. */
struct cost {
	struct function *caller;
	struct function *callee;
	uint32_t line;
	uint32_t id;
	uint64_t calls;
	uint64_t values[];
};

struct graph {
	const struct mc_profile *profile;
	const GArray *columns;
	GStringChunk *strings;
	GPtrArray *functions;
	GHashTable *by_names;
	struct function **by_frame;
	GPtrArray *costs; /* by id */
	GHashTable *by_call;
	struct mc_fold calls; /* each node's cost: that of the call which leads to it */
	GHashTable *numbers[SERIES_COUNT];
};

static guint hash_function(const void *key)
{
	return g_direct_hash(((const struct function *)key)->names[FUNCTION]);
}

static gboolean same_function(const void *a, const void *b)
{
	const struct function *one = a, *other = b;

	return !memcmp(one->names, other->names, sizeof(one->names));
}

static guint hash_cost(const void *key)
{
	const struct cost *cost = key;

	return (g_direct_hash(cost->caller) * 31 + g_direct_hash(cost->callee)) * 31 + cost->line;
}

static gboolean same_cost(const void *a, const void *b)
{
	const struct cost *one = a, *other = b;

	return one->caller == other->caller && one->callee == other->callee &&
	       one->line == other->line;
}

static void free_function(void *function)
{
	g_ptr_array_unref(((struct function *)function)->costs);
	g_free(function);
}

/* The names must be printable. */
static struct function *get_function(struct graph *graph, const char *object, const char *source,
				     const char *name)
{
	struct function like = { .level = 1 }, *function;

	like.names[OBJECT] = g_string_chunk_insert_const(graph->strings, object);
	like.names[SOURCE] = g_string_chunk_insert_const(graph->strings, source);
	like.names[FUNCTION] = g_string_chunk_insert_const(graph->strings, name);
	function = g_hash_table_lookup(graph->by_names, &like);
	if (!function) {
		like.costs = g_ptr_array_new();
		function = g_memdup2(&like, sizeof(like));
		g_hash_table_add(graph->by_names, function);
		g_ptr_array_add(graph->functions, function);
	}
	return function;
}

static struct function *function_of(struct graph *graph, const struct mc_frame *frame)
{
	struct function **function = &graph->by_frame[frame->id];

	if (!*function) {
		const char *path = frame->module ? frame->module->path : NULL;
		g_autofree char *object = mc_printable(path ?: UNKNOWN);
		g_autofree char *source = mc_printable(frame->file ?: UNKNOWN);
		g_autofree char *name = mc_export_frame_name(frame);

		*function = get_function(graph, object, source, name);
	}
	return *function;
}

static struct cost *get_cost(struct graph *graph, struct cost like)
{
	struct cost *cost = g_hash_table_lookup(graph->by_call, &like);

	if (!cost) {
		cost = g_malloc0(sizeof(*cost) + graph->columns->len * sizeof(*cost->values));
		*cost = like;
		cost->id = graph->costs->len;
		g_hash_table_add(graph->by_call, cost);
		g_ptr_array_add(graph->costs, cost);
		if (cost->caller)
			g_ptr_array_add(cost->caller->costs, cost);
	}
	return cost;
}

static struct cost *call_to(struct graph *graph, uint32_t node)
{
	uint32_t id = mc_fold_node(&graph->calls, node);

	return graph->costs->pdata[id];
}

/* Readers would count a recursion's cost once for each level, so each is a function: f, f'2, ... */
static struct function *enter(struct graph *graph, uint32_t node)
{
	const struct mc_profile *profile = graph->profile;
	struct function *function = function_of(graph, mc_node_frame(profile, node)), *outer;

	do
		node = mc_node_parent(profile, node);
	while (node && graph->by_frame[mc_node_frame_id(profile, node)] != function);
	if (!node)
		return function;
	outer = call_to(graph, node)->callee;
	if (!outer->deeper) {
		g_autofree char *name =
			g_strdup_printf("%s'%u", function->names[FUNCTION], outer->level + 1);

		outer->deeper =
			get_function(graph, function->names[OBJECT], function->names[SOURCE], name);
		outer->deeper->level = outer->level + 1;
	}
	return outer->deeper;
}

static uint32_t line_at(const struct graph *graph, uint32_t node)
{
	return node ? mc_node_frame(graph->profile, node)->line : 0;
}

static uint32_t add_call(void *data, uint32_t outer, uint32_t node)
{
	struct graph *graph = data;
	struct cost call = { ((struct cost *)graph->costs->pdata[outer])->callee,
			     enter(graph, node),
			     .line = line_at(graph, mc_node_parent(graph->profile, node)) };

	return get_cost(graph, call)->id;
}

/* A kind's columns lie together, from "first" to before "end". */
static void charge(const struct graph *graph, struct cost *cost, const struct mc_row *row,
		   unsigned int first, unsigned int end)
{
	const struct mc_column *columns = (const struct mc_column *)graph->columns->data;

	cost->calls = mc_saturating_add(cost->calls, row->metrics[MC_METRIC_CALLS]);
	for (unsigned int i = first; i < end; i++)
		cost->values[i] =
			mc_saturating_add(cost->values[i], row->metrics[columns[i].metric]);
}

static void add_row(struct graph *graph, const struct mc_row *row)
{
	const struct mc_column *columns = (const struct mc_column *)graph->columns->data;
	struct cost *all = call_to(graph, 0), *last = call_to(graph, row->stack.node);
	unsigned int first = 0, end = graph->columns->len;

	while (columns[first].kind != row->kind)
		first++;
	while (columns[end - 1].kind != row->kind)
		end--;
	if (!row->stack.node) {
		last = get_cost(
			graph, (struct cost){ all->callee, .callee = get_function(
								   graph, UNKNOWN, UNKNOWN,
								   mc_export_no_stack_name(row)) });
		charge(graph, last, row, first, end);
	}
	mc_for_each_node(node, graph->profile, row->stack.node)
		charge(graph, call_to(graph, node), row, first, end);
	last = get_cost(graph, (struct cost){ last->callee, NULL,
					      .line = line_at(graph, row->stack.node) });
	charge(graph, last, row, first, end);
	charge(graph, all, row, first, end);
}

static void print_names(struct graph *graph, const struct function *function, bool called,
			FILE *out)
{
	static const char *const keys[2][SERIES_COUNT] = { { "ob", "fl", "fn" },
							   { "cob", "cfi", "cfn" } };

	for (int series = 0; series < SERIES_COUNT; series++) {
		GHashTable *numbers = graph->numbers[series];
		const char *name = function->names[series];
		unsigned int number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));

		if (number) {
			fprintf(out, "%s=(%u)\n", keys[called][series], number);
			continue;
		}
		number = g_hash_table_size(numbers) + 1;
		g_hash_table_insert(numbers, (void *)name, GUINT_TO_POINTER(number));
		fprintf(out, "%s=(%u) %s\n", keys[called][series], number, name);
	}
}

static void print_values(const uint64_t *values, unsigned int count, FILE *out)
{
	while (count > 1 && !values[count - 1])
		count--;
	for (unsigned int i = 0; i < count; i++)
		fprintf(out, " %" PRIu64, values[i]);
	fputc('\n', out);
}

static void print_function(struct graph *graph, const struct function *function, FILE *out)
{
	fputc('\n', out);
	print_names(graph, function, false, out);
	for (unsigned int i = 0; i < function->costs->len; i++) {
		const struct cost *cost = function->costs->pdata[i];

		if (cost->callee) {
			print_names(graph, cost->callee, true, out);
			/* With a count of 0, readers take the cost for the caller's own. */
			fprintf(out, "calls=%" PRIu64 " 0\n", MAX(cost->calls, 1));
		}
		fprintf(out, "%" PRIu32, cost->line);
		print_values(cost->values, graph->columns->len, out);
	}
}

static void print_header(const struct mc_profile *profile, const GArray *columns,
			 const uint64_t *totals, FILE *out)
{
	g_autoptr(GPtrArray) remarks = mc_export_remarks(profile);
	g_autofree char *command = mc_printable(profile->command ?: "unknown");

	fprintf(out, "# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\ncmd: %s\n",
		command);
	for (unsigned int i = 0; i < remarks->len; i++)
		fprintf(out, "desc: Note: %s\n", (char *)remarks->pdata[i]);
	fputs("positions: line\nevents:", out);
	for (unsigned int i = 0; i < columns->len; i++) {
		g_autofree char *name =
			mc_column_name(&g_array_index(columns, struct mc_column, i));

		fprintf(out, " %s", name);
	}
	fputs("\nsummary:", out);
	print_values(totals, columns->len, out);
}

static void init_graph(struct graph *graph, const struct mc_profile *profile, const GArray *columns)
{
	graph->profile = profile;
	graph->columns = columns;
	graph->strings = g_string_chunk_new(65536);
	graph->functions = g_ptr_array_new_with_free_func(free_function);
	graph->by_names = g_hash_table_new(hash_function, same_function);
	graph->by_frame = mc_side_table(profile->frames, sizeof(void *));
	graph->costs = g_ptr_array_new_with_free_func(g_free);
	graph->by_call = g_hash_table_new(hash_cost, same_cost);
	graph->calls = (struct mc_fold){ profile, .step = add_call, .data = graph };
	for (int series = 0; series < SERIES_COUNT; series++)
		graph->numbers[series] = g_hash_table_new(NULL, NULL);
	/* All stacks hang from one root, since readers take a function's total from its callers. */
	get_cost(graph,
		 (struct cost){ NULL, .callee = get_function(graph, UNKNOWN, UNKNOWN, "[all]") });
}

static void clear_graph(struct graph *graph)
{
	for (int series = 0; series < SERIES_COUNT; series++)
		g_hash_table_unref(graph->numbers[series]);
	g_free(graph->calls.known);
	g_hash_table_unref(graph->by_call);
	g_ptr_array_unref(graph->costs);
	g_free(graph->by_frame);
	g_hash_table_unref(graph->by_names);
	g_ptr_array_unref(graph->functions);
	g_string_chunk_free(graph->strings);
}

bool mc_write_callgrind(const struct mc_profile *profile, const struct mc_options *options,
			FILE *out, GError **error)
{
	g_autoptr(GArray) columns = mc_export_columns(profile, options, error);
	struct graph graph;

	if (!columns)
		return false;
	init_graph(&graph, profile, columns);
	for (unsigned int i = 0; i < profile->rows->len; i++)
		if (mc_export_wants(columns, mc_profile_row(profile, i)))
			add_row(&graph, mc_profile_row(profile, i));
	print_header(profile, columns, call_to(&graph, 0)->values, out);
	for (unsigned int i = 0; i < graph.functions->len; i++)
		print_function(&graph, graph.functions->pdata[i], out);
	clear_graph(&graph);
	return true;
}
