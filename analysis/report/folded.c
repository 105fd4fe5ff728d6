// SPDX-License-Identifier: MIT
/* Folded stacks, for flame graph tools: "main;send_frames;memcpy 4096". */
#include <string.h>

#include "common/names.h"
#include "report/export.h"
#include "report/formats.h"

/* Lines are paths of a tree whose frames are words. Each word but an op ends with its ";". */
struct folding {
	const struct mc_profile *profile;
	struct mc_string_table words;
	uint32_t *by_frame; /* a word's id plus 1 */
	struct mc_stack_tree tree;
	GArray *totals; /* uint64_t, by node */
	struct mc_node_links *links;
};

/* Takes the printable name. */
static uint32_t word_for(struct folding *folding, char *name, const char *end)
{
	g_autoptr(GString) text = g_string_new(name);

	g_free(name);
	g_string_replace(text, ";", "\\x3b", 0);
	return mc_string_id(&folding->words, g_string_append(text, end)->str);
}

static uint32_t add_word(struct folding *folding, uint32_t line, const char *word, const char *end)
{
	return mc_stack_tree_child(&folding->tree, line,
				   word_for(folding, mc_printable(word), end));
}

static uint32_t add_frame(void *data, uint32_t line, uint32_t node)
{
	struct folding *folding = data;
	const struct mc_frame *frame = mc_node_frame(folding->profile, node);
	uint32_t *word = &folding->by_frame[frame->id];

	if (!*word)
		*word = word_for(folding, mc_export_frame_name(frame), ";") + 1;
	return mc_stack_tree_child(&folding->tree, line, *word - 1);
}

/* Returns whether any of the counts is an estimate. */
static bool add_rows(struct folding *folding, const GPtrArray *rows, uint32_t root,
		     enum mc_metric metric)
{
	struct mc_fold fold = { folding->profile, .step = add_frame, .data = folding,
				.root = root };
	bool estimated = false;

	for (unsigned int i = 0; i < rows->len; i++) {
		const struct mc_row *row = rows->pdata[i];
		uint64_t *total;
		uint32_t line;

		if (!row->metrics[metric])
			continue;
		line = row->stack.node ? mc_fold_node(&fold, row->stack.node)
				       : add_word(folding, root, mc_export_no_stack_name(row), ";");
		line = add_word(folding, line, row->tags->op ?: "?", "");
		g_array_set_size(folding->totals, folding->tree.count);
		total = &g_array_index(folding->totals, uint64_t, line);
		*total = mc_saturating_add(*total, row->metrics[metric]);
		estimated |= row->estimated;
	}
	g_free(fold.known);
	return estimated;
}

static const char *word_at(const struct folding *folding, uint32_t node)
{
	return mc_string_at(&folding->words, folding->tree.nodes[node].frame);
}

static int compare_words(const void *a, const void *b, void *folding)
{
	return strcmp(word_at(folding, GPOINTER_TO_UINT(a)), word_at(folding, GPOINTER_TO_UINT(b)));
}

/* Prints the lines that start with this text, in the order of their text. */
static void print_lines(struct folding *folding, uint32_t parent, GString *line, FILE *out)
{
	g_autoptr(GSList) children = NULL;
	size_t length = line->len;

	for (uint32_t node = folding->links[parent].first_child; node;
	     node = folding->links[node].next_sibling)
		children = g_slist_prepend(children, GUINT_TO_POINTER(node));
	children = g_slist_sort_with_data(children, compare_words, folding);
	for (GSList *child = children; child; child = child->next) {
		uint32_t node = GPOINTER_TO_UINT(child->data);

		g_string_append(g_string_truncate(line, length), word_at(folding, node));
		if (line->str[line->len - 1] == ';') {
			print_lines(folding, node, line, out);
			continue;
		}
		mc_append_number(line, " ", g_array_index(folding->totals, uint64_t, node));
		g_string_append_c(line, '\n');
		fwrite(line->str, 1, line->len, out);
	}
}

bool mc_write_folded(const struct mc_profile *profile, const struct mc_options *options, FILE *out,
		     GError **error)
{
	g_autoptr(GArray) columns = mc_export_columns(profile, options, error);
	g_autoptr(GArray) totals = g_array_new(false, true, sizeof(uint64_t));
	g_autofree uint32_t *by_frame = mc_side_table(profile->frames, sizeof(uint32_t));
	g_autoptr(GString) line = g_string_new(NULL);
	struct folding folding = { profile, .by_frame = by_frame, .totals = totals };
	/* Unless --kind names just one, each stack starts with its kind. */
	bool name_kinds = __builtin_popcount(options->kinds) != 1, estimated = false;

	if (!columns)
		return false;
	mc_stack_tree_init(&folding.tree);
	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++) {
		g_autofree char *name = g_strdup_printf("[%s]", memcaller_kind_name(kind));

		estimated |= add_rows(&folding, profile->rows_of[kind],
				      name_kinds ? add_word(&folding, 0, name, ";") : 0,
				      g_array_index(columns, struct mc_column, 0).metric);
	}
	folding.links = mc_link_children(&folding.tree);
	print_lines(&folding, 0, line, out);
	g_free(folding.links);
	mc_stack_tree_clear(&folding.tree);
	mc_string_table_clear(&folding.words);
	/* The format has no place to say it. */
	if (estimated)
		fputs("memcaller: warning: some of the folded counts are estimates\n", stderr);
	return true;
}
