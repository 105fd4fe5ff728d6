// SPDX-License-Identifier: MIT
/* --call-graph: "caller" runs down from main, and "callee" up from the blamed functions. */
#include <string.h>

#include "explain/labels.h"
#include "report/text/view.h"

#define USUAL_WIDTH 110
#define NUMBERS_WIDTH 34

struct node {
	const char *name;
	uint64_t total;
	uint64_t self;
	bool estimated;
	GHashTable *children; /* by name */
};

struct tree {
	const struct mc_view *view;
	struct mc_table *table;
	enum mc_metric metric;
	uint64_t whole;
	bool downwards;
};

static void free_node(void *data)
{
	struct node *node = data;

	g_clear_pointer(&node->children, g_hash_table_unref);
	g_free(node);
}

static struct node *descend(struct node *node, const char *name, const struct mc_row *row,
			    enum mc_metric metric)
{
	struct node *child;

	if (!node->children)
		node->children = g_hash_table_new_full(NULL, NULL, NULL, free_node);
	child = g_hash_table_lookup(node->children, name);
	if (!child) {
		child = g_new0(struct node, 1);
		child->name = name;
		g_hash_table_insert(node->children, (char *)name, child);
	}
	child->total = mc_metric_combine(metric, child->total, row->metrics[metric]);
	child->estimated |= row->estimated;
	return child;
}

static void add_row(struct node *node, const struct mc_row *row, const char **names, bool downwards,
		    enum mc_metric metric)
{
	uint32_t first, end;

	mc_row_span(row, &first, &end);
	if (first == end)
		node = descend(node, "(no stack)", row, metric);
	for (uint32_t i = first; i < end; i++) {
		uint32_t position = downwards ? end - 1 - (i - first) : i;
		const char *name = names[row->stack->frames[position]->id];

		/* A function that calls itself is listed once. */
		if (name != node->name)
			node = descend(node, name, row, metric);
		if (position == first)
			node->self = mc_metric_combine(metric, node->self, row->metrics[metric]);
	}
}

static int compare_nodes(const void *first, const void *second)
{
	const struct node *a = first, *b = second;

	return a->total == b->total ? strcmp(a->name, b->name) : a->total > b->total ? -1 : 1;
}

static GList *listed_children(const struct tree *tree, const struct node *node)
{
	g_autoptr(GList) all = node->children ? g_hash_table_get_values(node->children) : NULL;
	GList *listed = NULL;
	unsigned int room = tree->view->entries;

	all = g_list_sort(all, compare_nodes);
	for (GList *each = all; each && room--; each = each->next)
		if (mc_view_lists(tree->view, ((struct node *)each->data)->total, tree->whole))
			listed = g_list_prepend(listed, each->data);
	return g_list_reverse(listed);
}

/* The node's one child, if that has all of its cost. */
static const struct node *heir_of(const struct node *node)
{
	const struct node *child;
	GHashTableIter children;

	if (!node->children || g_hash_table_size(node->children) != 1)
		return NULL;
	g_hash_table_iter_init(&children, node->children);
	g_hash_table_iter_next(&children, NULL, (void **)&child);
	return child->total == node->total && !child->self && !node->self ? child : NULL;
}

/* Functions that only pass a cost on share a line. Returns the last of them. */
static const struct node *add_line(const struct tree *tree, const struct node *node,
				   const char *indent, const char *branch)
{
	size_t room = MAX(tree->view->terminal.width ?: USUAL_WIDTH, NUMBERS_WIDTH) - NUMBERS_WIDTH;
	g_autoptr(GString) text = g_string_new(NULL);
	const struct node *heir;
	bool adds_up = mc_metrics[tree->metric].combine == MC_COMBINE_SUM;

	mc_table_add(tree->table, MC_BOLD,
		     adds_up ? mc_percent(node->total, tree->whole).text : "");
	mc_table_add(tree->table, MC_PLAIN,
		     mc_amount(tree->metric, node->total, node->estimated).text);
	mc_table_add(tree->table, MC_PLAIN,
		     node->self ? mc_amount(tree->metric, node->self, node->estimated).text : "");
	g_string_printf(text, "%s%s%s", indent, branch, node->name);
	for (; (heir = heir_of(node)) && text->len + strlen(" > ") + strlen(heir->name) <= room;
	     node = heir)
		g_string_append_printf(text, " %c %s", tree->downwards ? '>' : '<', heir->name);
	mc_table_add(tree->table, MC_NAME, text->str);
	return node;
}

/* As in perf, only a fork indents, so that deep stacks stay on the screen. */
static void add_children(const struct tree *tree, const struct node *node, const char *indent)
{
	g_autoptr(GList) children = listed_children(tree, node);

	for (GList *each = children; each; each = each->next) {
		bool forks = children->next || !node->name;
		const char *rail = each->next && node->name ? "|  " : "   ";
		g_autofree char *deeper = g_strconcat(indent, forks ? rail : "", NULL);
		const char *branch = forks && node->name ? "+- " : "";

		add_children(tree, add_line(tree, each->data, indent, branch), deeper);
	}
}

void mc_write_tree(const struct mc_view *view, const struct mc_section *section)
{
	g_autoptr(mc_table) table = mc_table_new("rrre");
	g_autofree const char **names = mc_view_frame_names(view);
	bool downwards = !strcmp(view->options->call_graph, "caller");
	struct tree tree = { view, table, section->order.metric, section->all->value, downwards };
	struct node *root = g_new0(struct node, 1);

	for (unsigned int i = 0; i < section->all->rows->len; i++)
		add_row(root, section->all->rows->pdata[i], names, downwards, tree.metric);
	mc_table_add(table, MC_DIM, NULL);
	mc_table_add(table, MC_DIM, "inclusive");
	mc_table_add(table, MC_DIM, "self");
	mc_table_addf(table, MC_DIM, "%s; under each function is what %s",
		      mc_metrics[tree.metric].title, downwards ? "it calls" : "calls it");
	add_children(&tree, root, "");
	free_node(root);
	mc_write_headline(view, section, NULL);
	mc_table_print(table, &view->terminal);
}
