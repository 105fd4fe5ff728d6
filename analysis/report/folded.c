// SPDX-License-Identifier: MIT
/* Folded stacks, for flame graph tools: "main;send_frames;memcpy 4096". */
#include <string.h>

#include "report/export.h"

/* Lines are paths of a tree whose frames are words, as GQuarks. Each but an op ends with a ";". */
struct folding {
	struct mc_stack_tree tree;
	GArray *totals; /* uint64_t, by node */
	struct mc_node_links *links;
};

static GQuark word_for(const char *printable, const char *end)
{
	g_autoptr(GString) text = g_string_new(printable);

	g_string_replace(text, ";", "\\x3b", 0);
	return g_quark_from_string(g_string_append(text, end)->str);
}

static uint32_t frame_word(void *data G_GNUC_UNUSED, const struct mc_frame *frame)
{
	return word_for(mc_export_frame_name(frame), ";");
}

/* Returns whether any of the counts is an estimate. */
static bool add_kind(struct folding *folding, const struct mc_profile *profile,
		     struct mc_column column, bool name_kind)
{
	struct mc_stack_tree *tree = &folding->tree;
	g_auto(mc_fold) fold = { profile, frame_word, mc_fold_into_tree, .tree = tree };
	g_autofree GQuark *ops = mc_side_table(profile->tags, sizeof(GQuark));
	bool estimated = false;

	if (name_kind)
		fold.root = mc_stack_tree_child(
			tree, 0, word_for(mc_label("[%s]", memcaller_kind_name(column.kind)), ";"));
	mc_for_each_row(row, profile->rows_of[column.kind]) {
		GQuark *op = &ops[row->tags->id];
		uint64_t *total;
		uint32_t line;

		if (!row->metrics[column.metric])
			continue;
		line = mc_fold_node(&fold, row->stack.node);
		if (!row->stack.node)
			line = mc_stack_tree_child(tree, line,
						   word_for(mc_export_no_stack_name(row), ";"));
		*op = *op ?: word_for(mc_shown(row->tags->op ?: "?"), "");
		line = mc_stack_tree_child(tree, line, *op);
		total = &g_array_index(g_array_set_size(folding->totals, tree->count), uint64_t,
				       line);
		*total = mc_saturating_add(*total, row->metrics[column.metric]);
		estimated |= row->estimated;
	}
	return estimated;
}

static const char *word_at(const struct folding *folding, const void *node)
{
	return g_quark_to_string(folding->tree.nodes[GPOINTER_TO_UINT(node)].frame);
}

static int compare_words(const void *a, const void *b, void *folding)
{
	return strcmp(word_at(folding, a), word_at(folding, b));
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

		g_string_append(g_string_truncate(line, length), word_at(folding, child->data));
		if (line->str[line->len - 1] == ';') {
			print_lines(folding, node, line, out);
			continue;
		}
		mc_append_number(line, " ", g_array_index(folding->totals, uint64_t, node));
		fputs(g_string_append_c(line, '\n')->str, out);
	}
}

void mc_write_folded(const struct mc_profile *profile, const struct mc_options *options, FILE *out)
{
	g_autoptr(GArray) totals = g_array_new(false, true, sizeof(uint64_t));
	g_autoptr(GString) line = g_string_new(NULL);
	struct folding folding = { .totals = totals };
	struct mc_column column = mc_export_columns(profile, options).items[0];
	bool estimated = false;

	mc_stack_tree_init(&folding.tree);
	/* Unless --kind names just one, each stack starts with its kind. */
	for (column.kind = 0; column.kind < MEMCALLER_KIND_COUNT; column.kind++)
		estimated |= add_kind(&folding, profile, column,
				      __builtin_popcount(options->kinds) != 1);
	folding.links = mc_link_children(&folding.tree);
	print_lines(&folding, 0, line, out);
	g_free(folding.links);
	mc_stack_tree_clear(&folding.tree);
	/* The format has no place to say it. */
	if (estimated)
		mc_complain("warning: some of the folded counts are estimates");
}
