// SPDX-License-Identifier: MIT
/* --children: each function's cost with and without the functions that it calls. */
#include <string.h>

#include "report/text/view.h"

struct cost {
	const char *name;
	uint64_t inclusive;
	uint64_t self;
	bool estimated;
	const struct mc_row *last_row; /* so that recursion counts a row once */
};

static void add_frame(GHashTable *costs, const char *name, const struct mc_row *row, bool innermost,
		      enum mc_metric metric)
{
	struct cost *cost = g_hash_table_lookup(costs, name);

	if (!cost) {
		cost = g_new0(struct cost, 1);
		cost->name = name;
		g_hash_table_insert(costs, (char *)name, cost);
	}
	if (innermost)
		cost->self = mc_metric_combine(metric, cost->self, row->metrics[metric]);
	if (cost->last_row != row)
		cost->inclusive = mc_metric_combine(metric, cost->inclusive, row->metrics[metric]);
	cost->last_row = row;
	cost->estimated |= row->estimated;
}

static int compare_costs(const void *first, const void *second)
{
	const struct cost *a = first, *b = second;

	if (a->inclusive != b->inclusive)
		return a->inclusive > b->inclusive ? -1 : 1;
	return a->self == b->self ? strcmp(a->name, b->name) : a->self > b->self ? -1 : 1;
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
	g_autoptr(GHashTable) costs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autofree const char **names = mc_view_frame_names(view);
	g_autoptr(mc_table) table = mc_table_new("rrrre");
	g_autoptr(GList) ranked = NULL;
	unsigned int room = view->entries;

	for (unsigned int i = 0; i < section->all->rows->len; i++) {
		const struct mc_row *row = section->all->rows->pdata[i];
		uint32_t first, end;

		mc_row_span(row, &first, &end);
		if (first == end)
			add_frame(costs, "(no stack)", row, true, section->order.metric);
		for (uint32_t at = first; at < end; at++)
			add_frame(costs, names[row->stack->frames[at]->id], row, at == first,
				  section->order.metric);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
		mc_table_add(table, MC_DIM, headings[i]);
	ranked = g_list_sort(g_hash_table_get_values(costs), compare_costs);
	for (GList *each = ranked; each && room--; each = each->next) {
		const struct cost *cost = each->data;

		if (!mc_view_lists(view, cost->inclusive, section->all->value))
			break;
		add_cells(table, section, cost->inclusive, cost->estimated);
		add_cells(table, section, cost->self, cost->estimated);
		mc_table_add(table, MC_NAME, cost->name);
	}
	mc_write_headline(view, section, NULL);
	mc_table_print(table, &view->terminal);
}
