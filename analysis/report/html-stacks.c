// SPDX-License-Identifier: MIT
#include "report/html-stacks.h"

#include <inttypes.h>

#include "explain/labels.h"
#include "explain/origin.h"
#include "report/json.h"
#include "common/names.h"

/* Numbers each distinct value from 0, in the order in which they come. */
struct numbering {
	GHashTable *numbers;
	GPtrArray *values;
};

/* Stacks share their outer parts: each call is a frame and the call that led to it. */
struct call {
	uint32_t parent;
	uint32_t frame;
};

struct child {
	uint32_t frame;
	uint32_t call;
};

struct tables {
	/* Frames are kept as their JSON. */
	struct numbering strings, frames, calls;
	/* A struct child for each call. Most have only one, so this spares most lookups. */
	GArray *latest_children;
	/* These two change with the profile whose rows are being written. */
	const struct mc_profile *compared_with;
	uint32_t *frame_numbers; /* by frame id, plus 1 */
	bool any_row;
};

static void init_numbering(struct numbering *numbering, GHashFunc hash, GEqualFunc equal)
{
	numbering->numbers = g_hash_table_new(hash, equal);
	numbering->values = g_ptr_array_new_with_free_func(g_free);
}

static void clear_numbering(struct numbering *numbering)
{
	g_hash_table_unref(numbering->numbers);
	g_ptr_array_unref(numbering->values);
}

static uint32_t number_of(struct numbering *numbering, const void *value, size_t size)
{
	void *number, *copy;

	if (g_hash_table_lookup_extended(numbering->numbers, value, NULL, &number))
		return GPOINTER_TO_UINT(number);
	copy = g_memdup2(value, size);
	g_hash_table_insert(numbering->numbers, copy, GUINT_TO_POINTER(numbering->values->len));
	g_ptr_array_add(numbering->values, copy);
	return numbering->values->len - 1;
}

static guint hash_call(const void *key)
{
	const struct call *call = key;

	return call->parent * 0x9e3779b1u + call->frame;
}

static gboolean same_call(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct call));
}

static uint32_t string_number(struct tables *tables, const char *text)
{
	return number_of(&tables->strings, text, strlen(text) + 1);
}

static uint32_t add_frame(struct tables *tables, const char *name, const char *full_name,
			  const char *place, enum mc_origin origin)
{
	g_autofree char *json = g_strdup_printf("[%u,%u,%u,%d]", string_number(tables, name),
						string_number(tables, full_name),
						string_number(tables, place), origin);

	return number_of(&tables->frames, json, strlen(json) + 1);
}

static bool has_build(const struct mc_profile *profile, const struct mc_module *module)
{
	for (unsigned int i = 0; module->build_id && i < profile->modules->len; i++)
		if (!g_strcmp0(((struct mc_module *)profile->modules->pdata[i])->build_id,
			       module->build_id))
			return true;
	return false;
}

/* Lines, parameters and offsets all change from one build to the next. */
static char *lasting_name(const struct mc_frame *frame, const struct mc_profile *other)
{
	if (frame->function || (frame->module && has_build(other, frame->module)))
		return mc_frame_name(frame, false);
	return g_strdup(frame->module ? mc_file_name(frame->module->path ?: "?") : "unknown code");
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
	return add_frame(tables, name, frame->function ?: name, place, mc_frame_origin(frame));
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

	if (row->stack->depth)
		return frame_number(tables, mc_row_caller(row));
	name = mc_caller_name(row, false);
	return add_frame(tables, name, name, "", MC_ORIGIN_RUNTIME);
}

/* Calls count from 1, and 0 is the parent of the outermost. */
static uint32_t add_call(struct tables *tables, uint32_t parent, uint32_t frame)
{
	struct child *latest;

	if (parent >= tables->latest_children->len)
		g_array_set_size(tables->latest_children, parent + 1);
	latest = &g_array_index(tables->latest_children, struct child, parent);
	if (!latest->call || latest->frame != frame) {
		struct call call = { parent, frame };

		*latest =
			(struct child){ frame, number_of(&tables->calls, &call, sizeof(call)) + 1 };
	}
	return latest->call;
}

static uint32_t innermost_call(struct tables *tables, const struct mc_row *row, uint32_t caller)
{
	uint32_t call = row->stack->depth ? 0 : add_call(tables, 0, caller);

	for (uint32_t i = row->stack->depth; i--;)
		call = add_call(tables, call, frame_number(tables, row->stack->frames[i]));
	return call;
}

static char *detail_of(const struct mc_row *row)
{
	if (row->kind != MEMCALLER_KIND_FAULT && row->kind != MEMCALLER_KIND_ACCESS)
		return mc_row_route(row);
	return mc_row_owner(row) ? mc_frame_label(mc_row_owner(row)) : g_strdup("");
}

static void write_numbers(const uint64_t *numbers, size_t count, FILE *out)
{
	while (count && !numbers[count - 1])
		count--;
	fputc('[', out);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%" PRIu64, i ? "," : "", numbers[i]);
	fputc(']', out);
}

static void write_row(struct tables *tables, const struct mc_row *row, bool old, FILE *out)
{
	g_autofree char *detail = detail_of(row);
	uint32_t caller = caller_number(tables, row);

	fprintf(out, "%s[%d,%u,%u,%u,%u,%d,%d,%" PRIu64 ",", tables->any_row ? ",\n" : "",
		row->kind, string_number(tables, row->op ?: "?"),
		innermost_call(tables, row, caller), caller, string_number(tables, detail),
		row->estimated, old, row->own_ns);
	write_numbers(row->metrics, MC_METRIC_COUNT, out);
	fprintf(out, ",%u,", row->sizes.first);
	write_numbers(row->sizes.counts, row->sizes.length, out);
	fputc(']', out);
	tables->any_row = true;
}

static void write_rows(struct tables *tables, const struct mc_profile *profile,
		       const struct mc_profile *compared_with, bool old, FILE *out)
{
	tables->compared_with = compared_with;
	tables->frame_numbers = g_new0(uint32_t, profile->frames->len);
	for (unsigned int i = 0; i < profile->rows->len; i++)
		write_row(tables, mc_profile_row(profile, i), old, out);
	g_free(tables->frame_numbers);
}

static void write_tables(const struct tables *tables, FILE *out)
{
	struct json_object *strings = json_object_new_array();

	fputs("\"calls\":[0,0", out);
	for (unsigned int i = 0; i < tables->calls.values->len; i++) {
		const struct call *call = tables->calls.values->pdata[i];

		fprintf(out, ",%u,%u", call->parent, call->frame);
	}
	fputs("],\n\"frames\":[", out);
	for (unsigned int i = 0; i < tables->frames.values->len; i++)
		fprintf(out, "%s%s", i ? "," : "", (char *)tables->frames.values->pdata[i]);
	fputs("],\n\"strings\":", out);
	for (unsigned int i = 0; i < tables->strings.values->len; i++) {
		g_autofree char *text = mc_printable(tables->strings.values->pdata[i]);

		json_object_array_add(strings, mc_json_string(text));
	}
	mc_json_put(strings, out);
}

void mc_html_write_stacks(const struct mc_profile *profile, const struct mc_profile *old_profile,
			  FILE *out)
{
	g_autoptr(GArray) latest_children = g_array_new(false, true, sizeof(struct child));
	struct tables tables = { .latest_children = latest_children };

	init_numbering(&tables.strings, g_str_hash, g_str_equal);
	init_numbering(&tables.frames, g_str_hash, g_str_equal);
	init_numbering(&tables.calls, hash_call, same_call);
	fputs("\"rows\":[", out);
	write_rows(&tables, profile, old_profile, false, out);
	if (old_profile)
		write_rows(&tables, old_profile, profile, true, out);
	fputs("],\n", out);
	write_tables(&tables, out);
	clear_numbering(&tables.calls);
	clear_numbering(&tables.frames);
	clear_numbering(&tables.strings);
}
