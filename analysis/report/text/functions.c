// SPDX-License-Identifier: MIT
#include "report/text/functions.h"

#include "explain/labels.h"

struct builder {
	struct mc_function_tree *functions;
	const struct mc_view *view;
	uint32_t *names; /* by frame: an id plus 1 */
};

static uint32_t add_frame(void *data, uint32_t parent, uint32_t node)
{
	struct builder *builder = data;
	struct mc_stack_tree *tree = &builder->functions->tree;
	const struct mc_frame *frame = mc_node_frame(builder->view->profile, node);
	uint32_t *name = &builder->names[frame->id];

	if (!*name)
		*name = 1 +
			mc_string_id_take(&builder->functions->names,
					  mc_frame_name(frame, builder->view->options->full_names));
	if (mc_is_called_by_entry(builder->view->profile, node))
		parent = 0;
	if (parent && tree->nodes[parent].frame == *name - 1)
		return parent;
	return mc_stack_tree_child(tree, parent, *name - 1);
}

static uint32_t add_unless_start_up(void *data, uint32_t parent, uint32_t node)
{
	const struct mc_profile *profile = ((struct builder *)data)->view->profile;

	if (mc_is_called_by_entry(profile, node) ||
	    (!parent && mc_node_frame(profile, node)->origin == MC_ORIGIN_RUNTIME))
		return 0;
	return add_frame(data, parent, node);
}

void mc_function_tree_init(struct mc_function_tree *functions, const struct mc_view *view,
			   const struct mc_section *section)
{
	const GPtrArray *rows = section->all->rows;
	g_autofree uint32_t *names = mc_side_table(view->profile->frames, sizeof(uint32_t));
	g_autofree uint32_t *ends = mc_side_table(rows, sizeof(uint32_t));
	struct builder builder = { functions, view, names };
	struct mc_fold program = { view->profile, .step = add_unless_start_up, .data = &builder };
	struct mc_fold runtime = { view->profile, .step = add_frame, .data = &builder };

	*functions = (struct mc_function_tree){ 0 };
	mc_stack_tree_init(&functions->tree);
	for (unsigned int i = 0; i < rows->len; i++) {
		const struct mc_row *row = rows->pdata[i];
		uint32_t first = row->kind == MEMCALLER_KIND_KERNEL ? 0 : row->blame;

		if (!row->stack.node)
			ends[i] = mc_stack_tree_child(
				&functions->tree, 0, mc_string_id(&functions->names, "(no stack)"));
		else if (!row->blame)
			ends[i] = mc_fold_node(&runtime, row->stack.node);
		else
			ends[i] = mc_fold_node(&program, first ?: row->stack.node)
					  ?: add_frame(&builder, 0, row->blame);
	}
	functions->self = g_new0(struct mc_cost, functions->tree.count);
	for (unsigned int i = 0; i < rows->len; i++) {
		const struct mc_row *row = rows->pdata[i];
		struct mc_cost cost = { row->metrics[section->order.metric], row->estimated, true };

		mc_cost_add(&functions->self[ends[i]], cost, section->order.metric);
	}
	g_free(program.known);
	g_free(runtime.known);
}

void mc_function_tree_clear(struct mc_function_tree *functions)
{
	mc_stack_tree_clear(&functions->tree);
	mc_string_table_clear(&functions->names);
	g_free(functions->self);
}
