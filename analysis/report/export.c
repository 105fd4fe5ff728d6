// SPDX-License-Identifier: MIT
#include "report/export.h"

#include <inttypes.h>

#include "common/names.h"

static bool adds_up(enum mc_metric metric)
{
	return mc_metrics[metric].combine == MC_COMBINE_SUM;
}

static void add_column(GArray *columns, enum memcaller_kind kind, enum mc_metric metric)
{
	struct mc_column column = { kind, metric };

	if (adds_up(metric) && (mc_metrics[metric].kinds & MC_KIND_BIT(kind)))
		g_array_append_val(columns, column);
}

static void add_kind(GArray *columns, enum memcaller_kind kind, int only_metric)
{
	add_column(columns, kind, only_metric < 0 ? MC_METRIC_BYTES : only_metric);
	for (int metric = 0; only_metric < 0 && metric < MC_METRIC_COUNT; metric++)
		if (metric != MC_METRIC_BYTES)
			add_column(columns, kind, metric);
}

GArray *mc_export_columns(const struct mc_profile *profile, const struct mc_options *options,
			  GError **error)
{
	GArray *columns;

	if (options->metric >= 0 && !adds_up(options->metric)) {
		mc_fail(error,
			"--metric %s doesn't add up along a stack, which the %s format needs: choose another metric, or the text or html format",
			mc_metrics[options->metric].name, options->format);
		return NULL;
	}
	columns = g_array_new(false, false, sizeof(struct mc_column));
	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		if (profile->rows_of[kind]->len)
			add_kind(columns, kind, options->metric);
	/* Readers refuse a file with no column. */
	for (int kind = 0; !columns->len; kind++)
		add_kind(columns, kind, options->metric);
	return columns;
}

const char *mc_column_name(const struct mc_column *column)
{
	return mc_label("%s_%s", memcaller_kind_name(column->kind),
			mc_metrics[column->metric].name);
}

bool mc_export_wants(const GArray *columns, const struct mc_row *row)
{
	for (unsigned int i = 0; i < columns->len; i++)
		if (mc_column_value(&g_array_index(columns, struct mc_column, i), row))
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
