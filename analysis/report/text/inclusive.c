// SPDX-License-Identifier: MIT
/* --children: each function's cost with and without the functions that it calls. */
#include <stdlib.h>
#include <string.h>

#include "report/text/functions.h"

struct function {
	const char *name;
	struct mc_cost inclusive;
	struct mc_cost self;
	uint32_t last_stack; /* so that recursion counts a stack once */
};

static int compare_functions(const void *first, const void *second)
{
	const struct function *a = first, *b = second;

	if (a->inclusive.value != b->inclusive.value)
		return a->inclusive.value > b->inclusive.value ? -1 : 1;
	if (a->self.value != b->self.value)
		return a->self.value > b->self.value ? -1 : 1;
	return strcmp(a->name, b->name);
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
	bool adds_up = mc_metrics[metric].combine == MC_COMBINE_SUM;

	mc_table_add(table, MC_BOLD,
		     value && adds_up ? mc_percent(value, section->all->value).text : NULL);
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
