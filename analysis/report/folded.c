// SPDX-License-Identifier: MIT
/* Folded stacks, for flame graph tools: "main;send_frames;memcpy 4096". */
#include <inttypes.h>

#include "report/export.h"
#include "report/formats.h"
#include "common/names.h"

struct folding {
	enum mc_metric metric;
	/* Unless --kind names just one, each stack starts with its kind. */
	bool name_kinds;
	/* By frame id. */
	GPtrArray *names;
	/* The total of each line, in the order of the text. */
	GTree *totals;
};

/* Takes the printable name. */
static char *without_separators(char *name)
{
	GString *text = g_string_new(name);

	g_free(name);
	g_string_replace(text, ";", "\\x3b", 0);
	return g_string_free(text, false);
}

static const char *frame_name(struct folding *folding, const struct mc_frame *frame)
{
	void **name = &folding->names->pdata[frame->id];

	if (!*name)
		*name = without_separators(mc_export_frame_name(frame));
	return *name;
}

static void fold(struct folding *folding, const struct mc_row *row)
{
	g_autofree char *op = without_separators(mc_printable(row->op ?: "?"));
	GString *line = g_string_new(NULL);
	uint64_t *total;

	if (folding->name_kinds)
		g_string_printf(line, "[%s];", memcaller_kind_name(row->kind));
	if (!row->stack->depth)
		g_string_append_printf(line, "%s;", mc_export_no_stack_name(row));
	for (uint32_t i = row->stack->depth; i--;)
		g_string_append_c(g_string_append(line, frame_name(folding, row->stack->frames[i])),
				  ';');
	g_string_append(line, op);
	total = g_tree_lookup(folding->totals, line->str);
	if (!total) {
		total = g_new0(uint64_t, 1);
		g_tree_insert(folding->totals, g_strdup(line->str), total);
	}
	*total = mc_saturating_add(*total, row->metrics[folding->metric]);
	g_string_free(line, true);
}

static int compare_text(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	return strcmp(a, b);
}

static gboolean print_line(void *line, void *total, void *out)
{
	fprintf(out, "%s %" PRIu64 "\n", (char *)line, *(uint64_t *)total);
	return false;
}

bool mc_write_folded(const struct mc_profile *profile, const struct mc_options *options, FILE *out,
		     GError **error)
{
	g_autoptr(GArray) columns = mc_export_columns(profile, options, error);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GTree) totals = g_tree_new_full(compare_text, NULL, g_free, g_free);
	struct folding folding = { .names = names, .totals = totals };
	bool estimated = false;

	if (!columns)
		return false;
	folding.metric = g_array_index(columns, struct mc_column, 0).metric;
	folding.name_kinds = __builtin_popcount(options->kinds) != 1;
	g_ptr_array_set_size(names, profile->frames->len);
	for (unsigned int i = 0; i < profile->rows->len; i++) {
		const struct mc_row *row = mc_profile_row(profile, i);

		if (row->metrics[folding.metric]) {
			fold(&folding, row);
			estimated |= row->estimated;
		}
	}
	g_tree_foreach(totals, print_line, out);
	/* The format has no place to say it. */
	if (estimated)
		fputs("memcaller: warning: some of the folded counts are estimates\n", stderr);
	return true;
}
