// SPDX-License-Identifier: MIT
/* Costs by function: the tree that --call-graph draws, and the list of --children. */
#include <stdlib.h>
#include <string.h>

#include "report/text/view.h"

static uint32_t name_frame(void *data, const struct mc_frame *frame)
{
	struct mc_function_tree *functions = data;

	return mc_string_id(&functions->names, mc_frame_name(frame, functions->full_names));
}

static uint32_t add_frame(struct mc_fold *fold, uint32_t outer, uint32_t node)
{
	if (mc_is_called_by_entry(fold->profile, node))
		outer = 0;
	if (outer && fold->tree->nodes[outer].frame == mc_fold_any(fold, 0, node))
		return outer;
	return mc_fold_into_tree(fold, outer, node);
}

static uint32_t add_unless_start_up(struct mc_fold *fold, uint32_t outer, uint32_t node)
{
	if (mc_is_called_by_entry(fold->profile, node) ||
	    (!outer && mc_node_frame(fold->profile, node)->origin == MC_ORIGIN_RUNTIME))
		return 0;
	return add_frame(fold, outer, node);
}

void mc_function_tree_init(struct mc_function_tree *functions, const struct mc_view *view,
			   const struct mc_section *section)
{
	struct mc_stack_tree *tree = &functions->tree;
	g_auto(mc_fold) program = { view->profile, name_frame, add_unless_start_up, functions,
				    .tree = tree };
	g_auto(mc_fold) runtime = { view->profile, name_frame, add_frame, functions, .tree = tree };
	GArray *self = g_array_new(false, true, sizeof(struct mc_cost));

	*functions = (struct mc_function_tree){ .full_names = view->options->full_names };
	mc_stack_tree_init(tree);
	mc_for_each_row(row, section->all->rows) {
		struct mc_cost cost = { row->metrics[section->order.metric], row->estimated, true };
		uint32_t first = row->kind == MEMCALLER_KIND_KERNEL ? row->stack.node : row->blame,
			 node;

		if (row->blame)
			node = mc_fold_node(&program, first) ?: add_frame(&program, 0, row->blame);
		else if (row->stack.node)
			node = mc_fold_node(&runtime, row->stack.node);
		else
			node = mc_stack_tree_child(tree, 0,
						   mc_string_id(&functions->names, "(no stack)"));
		g_array_set_size(self, tree->count);
		mc_cost_add(&g_array_index(self, struct mc_cost, node), cost,
			    section->order.metric);
	}
	functions->self = (struct mc_cost *)g_array_free(self, false);
}

void mc_function_tree_clear(struct mc_function_tree *functions)
{
	mc_stack_tree_clear(&functions->tree);
	mc_string_table_clear(&functions->names);
	g_free(functions->self);
}

struct function {
	const char *name;
	struct mc_cost inclusive;
	struct mc_cost self;
	uint32_t last_stack; /* so that recursion counts a stack once */
};

static int compare_functions(const void *first, const void *second)
{
	const struct function *a = first, *b = second;

	return MC_COMPARE(b->inclusive.value, a->inclusive.value) ?: MC_COMPARE(b->self.value, a->self.value) ?: strcmp(a->name, b->name);
}

/* One for each name, the costliest first. */
static struct function *rank(const struct mc_function_tree *functions, enum mc_metric metric)
{
	const struct mc_stack_node *nodes = functions->tree.nodes;
	const struct mc_string_table *names = &functions->names;
	struct function *all = g_new0(struct function, names->count);

	for (unsigned int i = 0; i < names->count; i++)
		all[i].name = names->strings[i];
	for (uint32_t stack = 1; stack < functions->tree.count; stack++) {
		struct mc_cost cost = functions->self[stack];

		mc_cost_add(&all[nodes[stack].frame].self, cost, metric);
		for (uint32_t node = cost.present ? stack : 0; node; node = nodes[node].parent) {
			struct function *function = &all[nodes[node].frame];

			if (function->last_stack != stack)
				mc_cost_add(&function->inclusive, cost, metric);
			function->last_stack = stack;
		}
	}
	qsort(all, names->count, sizeof(*all), compare_functions);
	return all;
}

static void add_cells(struct mc_table *table, const struct mc_section *section, uint64_t value,
		      bool estimated)
{
	enum mc_metric metric = section->order.metric;

	mc_table_add(table, MC_BOLD,
		     value && mc_adds_up(metric) ? mc_percent(value, section->all->value).text
						 : NULL);
	mc_table_add(table, MC_PLAIN, value ? mc_amount(metric, value, estimated).text : "-");
}

void mc_write_inclusive(const struct mc_view *view, const struct mc_section *section)
{
	const char *headings[] = { "", "inclusive", "", "self",
				   mc_metrics[section->order.metric].title };
	g_autoptr(mc_table) table = mc_table_new("rrrre");
	g_autofree struct function *ranked = NULL;
	struct mc_function_tree functions;

	mc_function_tree_init(&functions, view, section);
	ranked = rank(&functions, section->order.metric);
	for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
		mc_table_add(table, MC_DIM, headings[i]);
	for (unsigned int i = 0; i < MIN(functions.names.count, view->entries); i++) {
		struct mc_cost inclusive = ranked[i].inclusive;

		if (!inclusive.present ||
		    !mc_view_lists(view, inclusive.value, section->all->value))
			continue;
		add_cells(table, section, inclusive.value, inclusive.estimated);
		add_cells(table, section, ranked[i].self.value, inclusive.estimated);
		mc_table_add(table, MC_NAME, ranked[i].name);
	}
	mc_function_tree_clear(&functions);
	mc_write_headline(view, section, NULL);
	mc_table_print(table, &view->terminal);
}
