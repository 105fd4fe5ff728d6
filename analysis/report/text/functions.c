// SPDX-License-Identifier: MIT
#include "report/text/functions.h"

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
