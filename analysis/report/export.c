// SPDX-License-Identifier: MIT
#include "report/export.h"

#include <inttypes.h>

#include "common/names.h"

static void add_column(struct mc_columns *columns, enum memcaller_kind kind, enum mc_metric metric)
{
	if (mc_adds_up(metric) && (mc_metrics[metric].kinds & MC_KIND_BIT(kind)))
		columns->items[columns->count++] = (struct mc_column){ kind, metric };
}

static void add_kind(struct mc_columns *columns, enum memcaller_kind kind, int only_metric)
{
	add_column(columns, kind, only_metric < 0 ? MC_METRIC_BYTES : only_metric);
	for (int metric = 0; only_metric < 0 && metric < MC_METRIC_COUNT; metric++)
		if (metric != MC_METRIC_BYTES)
			add_column(columns, kind, metric);
}

struct mc_columns mc_export_columns(const struct mc_profile *profile,
				    const struct mc_options *options)
{
	struct mc_columns columns = { 0 };

	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		if (profile->rows_of[kind]->len)
			add_kind(&columns, kind, options->metric);
	/* Readers refuse a file with no column. */
	for (int kind = 0; !columns.count; kind++)
		add_kind(&columns, kind, options->metric);
	return columns;
}

const char *mc_column_name(const struct mc_column *column)
{
	return mc_label("%s_%s", memcaller_kind_name(column->kind),
			mc_metrics[column->metric].name);
}

bool mc_export_wants(const struct mc_columns *columns, const struct mc_row *row)
{
	for (unsigned int i = 0; i < columns->count; i++)
		if (mc_column_value(&columns->items[i], row))
			return true;
	return false;
}

const char *mc_shown(const char *text)
{
	return mc_label_take(mc_printable(text ?: ""));
}

const char *mc_export_frame_name(const struct mc_frame *frame)
{
	const char *module = frame->module ? mc_file_name(frame->module->path) : NULL;

	return mc_shown(frame->function
				?: mc_label("%s%s0x%" PRIx64, module ?: "", module ? "+" : "",
					    frame->offset));
}

const char *mc_export_no_stack_name(const struct mc_row *row)
{
	return row->tags->overflow ? "[no room for the stack]" : "[no stack]";
}

GPtrArray *mc_export_remarks(const struct mc_profile *profile)
{
	GPtrArray *remarks = g_ptr_array_new();
	unsigned int estimated = 0;

	mc_for_each(const struct mc_row, row, profile->rows)
		estimated |= row->estimated ? MC_KIND_BIT(row->kind) : 0;
	g_ptr_array_add(remarks, profile->complete ? "Nothing was lost."
						   : "Incomplete: some counts were lost.");
	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		if (estimated & MC_KIND_BIT(kind))
			g_ptr_array_add(remarks,
					(void *)mc_label("The %s counts include estimates.",
							 memcaller_kind_name(kind)));
	g_ptr_array_add(remarks, "Times are estimates.");
	if (profile->span_note)
		g_ptr_array_add(remarks, (void *)mc_shown(profile->span_note));
	return remarks;
}

void mc_append_number(GString *text, const char *before, uint64_t number)
{
	char digits[20], *first = digits + sizeof(digits);

	do
		*--first = '0' + number % 10;
	while (number /= 10);
	while (*before)
		g_string_append_c(text, *before++);
	while (first < digits + sizeof(digits))
		g_string_append_c(text, *first++);
}
