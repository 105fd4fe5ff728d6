// SPDX-License-Identifier: MIT
#include "report/text/view.h"

#include "explain/labels.h"
#include "explain/origin.h"
#include "explain/select.h"

#define USUAL_PERCENT_LIMIT 0.5

void mc_section_init(struct mc_section *section, const struct mc_view *view,
		     enum memcaller_kind kind)
{
	g_autoptr(GPtrArray) rows = mc_rows_of(view->profile, MC_KIND_BIT(kind));
	struct mc_order *order = &section->order;

	section->kind = kind;
	mc_order_parse(order, view->options, NULL);
	order->metric = mc_metric_in(view->profile, kind, view->options);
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
	section->all = mc_group_all(rows, order->metric);
	section->groups = mc_group_rows(rows, order);
}

void mc_section_clear(struct mc_section *section)
{
	mc_group_free(section->all);
	g_ptr_array_unref(section->groups);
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
	const struct mc_frame *caller = mc_row_caller(row);
	g_autofree char *name = mc_caller_name(row, view->options->full_names);
	g_autofree char *place = mc_stack_place(row->stack, row->caller);

	if (!with_line && caller && caller->file && caller->line && strrchr(place, ':'))
		*strrchr(place, ':') = '\0';
	mc_table_add(table, MC_NAME, name);
	mc_table_add(table, MC_PLAIN, place);
}

void mc_row_span(const struct mc_row *row, uint32_t *first, uint32_t *end)
{
	*first = row->kind == MEMCALLER_KIND_KERNEL ? 0 : MAX(row->blame, 0);
	*end = row->stack->depth;
	/* An unnamed last frame above the runtime is a stripped program's entry point. */
	if (*end > *first + 2 && !row->stack->frames[*end - 1]->function &&
	    mc_frame_is_libc(row->stack->frames[*end - 2]))
		--*end;
	while (row->blame >= 0 && *end > (uint32_t)row->blame + 1 &&
	       mc_frame_origin(row->stack->frames[*end - 1]) == MC_ORIGIN_RUNTIME)
		--*end;
}

const char **mc_view_frame_names(const struct mc_view *view)
{
	const GPtrArray *frames = view->profile->frames;
	const char **names = mc_side_table(frames, sizeof(const char *));

	for (unsigned int i = 0; i < frames->len; i++) {
		g_autofree char *name = mc_frame_name(frames->pdata[i], view->options->full_names);

		names[i] = g_intern_string(name);
	}
	return names;
}
