// SPDX-License-Identifier: MIT
#include "report/text/view.h"

#define USUAL_PERCENT_LIMIT 0.5

bool mc_section_init(struct mc_section *section, const struct mc_view *view,
		     enum memcaller_kind kind)
{
	GPtrArray *rows = view->profile->rows_of[kind];
	struct mc_order *order = &section->order;

	section->kind = kind;
	mc_order_parse(order, view->options, NULL);
	order->metric = mc_metric_for(view->profile, kind, view->options);
	if (!rows->len || !(mc_metrics[order->metric].kinds & MC_KIND_BIT(kind)))
		return false;
	if (!order->key_count && kind == MEMCALLER_KIND_ACCESS)
		*order = *MC_ORDER(order->metric, MC_KEY_OP, MC_KEY_LEVEL, MC_KEY_LINE,
				   MC_KEY_MODULE, MC_KEY_OWNER, MC_KEY_SNOOP, MC_KEY_TLB,
				   MC_KEY_LOCKED);
	if (!order->key_count) {
		order->keys[order->key_count++] = MC_KEY_LINE;
		if (kind == MEMCALLER_KIND_MAP || kind == MEMCALLER_KIND_KERNEL)
			order->keys[order->key_count++] = MC_KEY_OP;
	}
	order->full_names = view->options->full_names;
	section->groups = mc_group_rows(rows, order);
	section->all = mc_group_sum(rows, section->groups, order->metric);
	return true;
}

struct mc_number mc_amount(enum mc_metric metric, uint64_t value, bool estimated)
{
	enum mc_unit unit = mc_metrics[metric].unit;
	struct mc_number plain = unit == MC_UNIT_BYTES ? mc_bytes(value) : mc_count(value), marked;

	if (unit == MC_UNIT_NS)
		return mc_duration(value);
	g_snprintf(marked.text, sizeof(marked.text), "%s%s", estimated ? "~" : "", plain.text);
	return marked;
}

bool mc_view_lists(const struct mc_view *view, uint64_t value, uint64_t whole)
{
	double limit = view->options->percent_limit;

	if (limit < 0)
		limit = view->options->top < 0 ? USUAL_PERCENT_LIMIT : 0;
	return (value || !whole) && 100.0 * value >= limit * whole;
}

void mc_view_gap(const struct mc_view *view)
{
	if (!view->compact)
		fputc('\n', view->terminal.out);
}

void mc_add_caller(struct mc_table *table, const struct mc_view *view, const struct mc_row *row,
		   bool with_line)
{
	mc_table_add(table, MC_NAME, mc_caller_name(row, view->options->full_names));
	mc_table_add(table, MC_PLAIN, mc_caller_place(row, with_line));
}
