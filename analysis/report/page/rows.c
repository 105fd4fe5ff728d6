// SPDX-License-Identifier: MIT
#include "report/page/rows.h"

#include "common/names.h"
#include "explain/labels.h"
#include "explain/ranking.h"
#include "model/fold.h"
#include "report/export.h"

#define RANKED_FUNCTIONS 6

struct tables {
	struct mc_string_table strings;
	struct mc_string_table frames; /* as their JSON */
	struct mc_stack_tree calls;    /* the profiles' trees, as far as the rows use them */
	GString *text;
	FILE *out;
	bool any_row;

	/* These change with the profile whose rows are being written. */
	const struct mc_profile *profile;
	const struct mc_profile *compared_with;
	uint32_t *frame_numbers; /* by frame id, plus 1 */
	struct mc_fold call_numbers;
};

struct json_object *mc_page_string(const char *text)
{
	g_autofree char *shown = mc_printable(text ?: "");

	return mc_json_string(shown);
}

void mc_page_put(const char *before, struct json_object *value, FILE *out)
{
	g_autofree char *text = mc_json_text(value);
	char *rest = text;

	fprintf(out, "%s%s", before, strsep(&rest, "<"));
	while (rest)
		fprintf(out, "\\u003c%s", strsep(&rest, "<"));
}

static uint32_t add_frame(struct tables *tables, const char *name, const char *full_name,
			  const char *place, enum mc_origin origin)
{
	struct mc_string_table *strings = &tables->strings;

	return mc_string_id_take(&tables->frames,
				 g_strdup_printf("[%u,%u,%u,%d]", mc_string_id(strings, name),
						 mc_string_id(strings, full_name),
						 mc_string_id(strings, place), origin));
}

/* Lines, parameters and offsets all change from one build to the next. */
static char *lasting_name(const struct mc_frame *frame, const struct mc_profile *other)
{
	if (frame->function || (frame->module && mc_profile_has_build(other, frame->module)))
		return mc_frame_name(frame, false);
	return g_strdup(frame->module ? mc_file_name(frame->module->path) : "unknown code");
}

static uint32_t describe_frame(struct tables *tables, const struct mc_frame *frame)
{
	g_autofree char *name = NULL, *place = NULL;

	if (tables->compared_with) {
		name = lasting_name(frame, tables->compared_with);
		return add_frame(tables, name, name, "", MC_ORIGIN_USER);
	}
	name = mc_frame_name(frame, false);
	place = mc_frame_place(frame);
	return add_frame(tables, name, frame->function ?: name, place, frame->origin);
}

static uint32_t frame_number(struct tables *tables, const struct mc_frame *frame)
{
	uint32_t *number = &tables->frame_numbers[frame->id];

	if (!*number)
		*number = describe_frame(tables, frame) + 1;
	return *number - 1;
}

static uint32_t caller_number(struct tables *tables, const struct mc_row *row)
{
	g_autofree char *name = NULL;

	if (row->stack.node)
		return frame_number(tables, mc_row_caller(tables->profile, row));
	name = mc_caller_name(tables->profile, row, false);
	return add_frame(tables, name, name, "", MC_ORIGIN_RUNTIME);
}

static uint32_t add_call(void *data, uint32_t parent, uint32_t node)
{
	struct tables *tables = data;

	return mc_stack_tree_child(&tables->calls, parent,
				   frame_number(tables, mc_node_frame(tables->profile, node)));
}

static void append_numbers(GString *text, const uint64_t *numbers, size_t count)
{
	while (count && !numbers[count - 1])
		count--;
	g_string_append(text, ",[");
	for (size_t i = 0; i < count; i++)
		mc_append_number(text, i ? "," : "", numbers[i]);
	g_string_append_c(text, ']');
}

static void put_row(struct tables *tables, const struct mc_row *row, uint32_t detail, bool old)
{
	struct mc_histogram sizes = mc_row_sizes(tables->profile, row);
	GString *text = g_string_truncate(tables->text, 0);
	uint32_t caller = caller_number(tables, row);
	uint32_t call = row->stack.node ? mc_fold_node(&tables->call_numbers, row->stack.node)
					: mc_stack_tree_child(&tables->calls, 0, caller);
	uint64_t numbers[] = { mc_string_id(&tables->strings, row->tags->op ?: "?"),
			       call,
			       caller,
			       detail,
			       row->estimated,
			       old,
			       row->own_ns,
			       sizes.first };

	mc_append_number(text, tables->any_row ? ",\n[" : "[", row->kind);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		mc_append_number(text, ",", numbers[i]);
	append_numbers(text, sizes.counts, sizes.length);
	append_numbers(text, row->metrics, MC_METRIC_COUNT);
	fputs(g_string_append_c(text, ']')->str, tables->out);
	tables->any_row = true;
}

/* Rows go out by their detail: the route that they took, or whose memory they touched. */
static void put_kind(struct tables *tables, enum memcaller_kind kind, bool old)
{
	const struct mc_profile *profile = tables->profile;
	bool owned = kind == MEMCALLER_KIND_FAULT || kind == MEMCALLER_KIND_ACCESS;
	enum mc_key key = owned ? MC_KEY_OWNER : MC_KEY_ROUTE;
	g_autoptr(GPtrArray) groups =
		mc_group_rows(profile, profile->rows_of[kind], MC_ORDER(MC_METRIC_CALLS, key));

	for (unsigned int i = 0; i < groups->len; i++) {
		const struct mc_group *group = groups->pdata[i];
		g_autofree char *label = mc_key_label(profile, group->heaviest, key, false);
		uint32_t detail = mc_string_id(&tables->strings,
					       owned && !group->heaviest->owner.node ? "" : label);

		for (unsigned int j = 0; j < group->rows->len; j++)
			put_row(tables, group->rows->pdata[j], detail, old);
	}
}

static void put_profile(struct tables *tables, const struct mc_profile *profile,
			const struct mc_profile *compared_with, bool old)
{
	tables->profile = profile;
	tables->compared_with = compared_with;
	tables->call_numbers = (struct mc_fold){ profile, .step = add_call, .data = tables };
	g_free(tables->frame_numbers);
	tables->frame_numbers = mc_side_table(profile->frames, sizeof(uint32_t));
	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		put_kind(tables, kind, old);
	g_free(tables->call_numbers.known);
}

/* A click on a function leads to its costliest line, in the kind that costs it most. */
static struct json_object *describe_ranked(struct tables *tables, struct mc_group *function,
					   uint64_t whole)
{
	struct mc_group *kind = mc_ranked_parts(function, MC_KEY_KIND)->pdata[0];
	const struct mc_group *line = mc_ranked_parts(kind, MC_KEY_LINE)->pdata[0];
	g_autofree char *name = mc_caller_name(tables->profile, function->heaviest, false);
	g_autofree char *place = mc_ranked_place(function);
	struct json_object *object = json_object_new_object();

	mc_json_add(object, "name", mc_page_string(name));
	mc_json_add(object, "place", mc_page_string(place));
	mc_json_add(object, "ns", json_object_new_uint64(function->value));
	mc_json_add(object, "share", json_object_new_double((double)function->value / whole));
	mc_json_add(object, "kind", mc_json_string(memcaller_kind_name(line->heaviest->kind)));
	mc_json_add(object, "caller", json_object_new_int64(caller_number(tables, line->heaviest)));
	return object;
}

static struct json_object *describe_ranking(struct tables *tables, const struct mc_options *options)
{
	g_autoptr(GPtrArray) functions = mc_rank_by_time(tables->profile, options);
	struct json_object *array = json_object_new_array();
	uint64_t whole = 0;

	for (unsigned int i = 0; i < functions->len; i++)
		whole = mc_saturating_add(whole, ((struct mc_group *)functions->pdata[i])->value);
	for (unsigned int i = 0; i < MIN(functions->len, RANKED_FUNCTIONS); i++)
		if (((struct mc_group *)functions->pdata[i])->value)
			json_object_array_add(array,
					      describe_ranked(tables, functions->pdata[i], whole));
	return array;
}

static void put_tables(const struct tables *tables, FILE *out)
{
	fputs(",\n\"calls\":[0,0", out);
	for (uint32_t call = 1; call < tables->calls.count; call++) {
		mc_append_number(g_string_truncate(tables->text, 0), ",",
				 tables->calls.nodes[call].parent);
		mc_append_number(tables->text, ",", tables->calls.nodes[call].frame);
		fputs(tables->text->str, out);
	}
	fputs("],\n\"frames\":[", out);
	for (unsigned int i = 0; tables->any_row && i < tables->frames.strings->len; i++)
		fprintf(out, "%s%s", i ? "," : "", mc_string_at(&tables->frames, i));
	fputs("],\n\"strings\":[", out);
	for (unsigned int i = 0; tables->any_row && i < tables->strings.strings->len; i++)
		mc_page_put(i ? "," : "", mc_page_string(mc_string_at(&tables->strings, i)), out);
	fputc(']', out);
}

void mc_page_put_rows(const struct mc_profile *profile, const struct mc_profile *old,
		      const struct mc_options *options, FILE *out)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct tables tables = { .text = text, .out = out };

	mc_stack_tree_init(&tables.calls);
	fputs(",\n\"rows\":[", out);
	put_profile(&tables, profile, old, false);
	if (old)
		put_profile(&tables, old, profile, true);
	mc_page_put("],\n\"ranking\":",
		    old ? json_object_new_array() : describe_ranking(&tables, options), out);
	put_tables(&tables, out);
	g_free(tables.frame_numbers);
	mc_stack_tree_clear(&tables.calls);
	mc_string_table_clear(&tables.frames);
	mc_string_table_clear(&tables.strings);
}
