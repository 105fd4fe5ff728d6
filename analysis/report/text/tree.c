// SPDX-License-Identifier: MIT
/*
 * --call-graph: "caller" runs down from main, and "callee" up from the blamed functions. A branch
 * gets its children only when it is listed, so the work follows what is shown.
 */
#include <string.h>

#include "report/text/view.h"

#define USUAL_WIDTH 110
#define NUMBERS_WIDTH 34

/* A node of the function tree that a branch stands for, and the node whose cost it brings. */
struct member {
	uint32_t node;
	uint32_t source;
};

struct branch {
	const char *name; /* NULL for the root */
	uint32_t name_id;
	struct mc_cost total;
	uint64_t self;
	GArray *members;
};

struct tree {
	const struct mc_view *view;
	struct mc_table *table;
	enum mc_metric metric;
	uint64_t whole;
	bool downwards;
	struct mc_function_tree functions;
	struct mc_cost *totals; /* downwards: each node's, with all below it */
	struct mc_node_links *links;
	struct branch **by_name; /* while a branch's children are being found */
};

static void free_branch(void *branch)
{
	g_array_unref(((struct branch *)branch)->members);
	g_free(branch);
}

static void join(const struct tree *tree, GPtrArray *children, struct member member)
{
	uint32_t name = tree->functions.tree.nodes[member.node].frame;
	const struct mc_cost *self = &tree->functions.self[member.source];
	struct branch **child = &tree->by_name[name];

	if (!member.node || !(tree->downwards ? &tree->totals[member.node] : self)->present)
		return;
	if (!*child) {
		*child = g_new0(struct branch, 1);
		(*child)->name = tree->functions.names.strings[name];
		(*child)->name_id = name;
		(*child)->members = g_array_new(false, false, sizeof(member));
		g_ptr_array_add(children, *child);
	}
	g_array_append_val((*child)->members, member);
	mc_cost_add(&(*child)->total, tree->downwards ? tree->totals[member.node] : *self,
		    tree->metric);
	if (member.node == member.source)
		(*child)->self = mc_metric_combine(tree->metric, (*child)->self, self->value);
}

static int compare_branches(const void *first, const void *second)
{
	const struct branch *a = *(void *const *)first, *b = *(void *const *)second;

	return MC_COMPARE(b->total.value, a->total.value) ?: strcmp(a->name, b->name);
}

/* The costliest first. */
static GPtrArray *children_of(const struct tree *tree, const struct branch *branch)
{
	const struct mc_stack_node *nodes = tree->functions.tree.nodes;
	GPtrArray *children = g_ptr_array_new_with_free_func(free_branch);
	const struct member *members = (const struct member *)branch->members->data;

	if (tree->downwards)
		for (uint32_t node = tree->links[members->node].first_child; node;
		     node = tree->links[node].next_sibling)
			join(tree, children, (struct member){ node, node });
	else if (!branch->name)
		for (uint32_t node = 1; node < tree->functions.tree.count; node++)
			join(tree, children, (struct member){ node, node });
	else
		for (unsigned int i = 0; i < branch->members->len; i++)
			join(tree, children,
			     (struct member){ nodes[members[i].node].parent, members[i].source });
	mc_for_each(const struct branch, child, children)
		tree->by_name[child->name_id] = NULL;
	g_ptr_array_sort(children, compare_branches);
	return children;
}

/* Functions that only pass a cost on share a line. Returns the children of the last of them. */
static GPtrArray *add_line(const struct tree *tree, const struct branch *branch, const char *indent,
			   const char *fork)
{
	size_t room = MAX(tree->view->terminal.width ?: USUAL_WIDTH, NUMBERS_WIDTH) - NUMBERS_WIDTH;
	struct mc_cost total = branch->total;
	g_autoptr(GString) text = g_string_new(NULL);
	GPtrArray *children = children_of(tree, branch);

	mc_table_add(tree->table, MC_BOLD,
		     mc_adds_up(tree->metric) ? mc_percent(total.value, tree->whole).text : "");
	mc_table_add(tree->table, MC_PLAIN,
		     mc_amount(tree->metric, total.value, total.estimated).text);
	mc_table_add(tree->table, MC_PLAIN,
		     branch->self ? mc_amount(tree->metric, branch->self, total.estimated).text
				  : "");
	g_string_printf(text, "%s%s%s", indent, fork, branch->name);
	while (children->len == 1 && !branch->self) {
		const struct branch *heir = children->pdata[0];
		g_autoptr(GPtrArray) passed = NULL;

		if (heir->total.value != total.value || heir->self ||
		    text->len + strlen(" > ") + strlen(heir->name) > room)
			break;
		g_string_append_printf(text, " %c %s", tree->downwards ? '>' : '<', heir->name);
		passed = children;
		children = children_of(tree, passed->pdata[0]);
	}
	mc_table_add(tree->table, MC_NAME, text->str);
	return children;
}

/* As in perf, only a fork indents, so that deep stacks stay on the screen. Frees the branches. */
static void add_branches(const struct tree *tree, GPtrArray *branches, const char *indent,
			 bool roots)
{
	unsigned int listed = 0;

	while (listed < MIN(branches->len, tree->view->entries) &&
	       mc_view_lists(tree->view, ((struct branch *)branches->pdata[listed])->total.value,
			     tree->whole))
		listed++;
	for (unsigned int i = 0; i < listed; i++) {
		const char *rail = i + 1 < listed && !roots ? "|  " : "   ";
		g_autofree char *deeper =
			g_strconcat(indent, listed > 1 || roots ? rail : "", NULL);
		const char *fork = listed > 1 && !roots ? "+- " : "";

		add_branches(tree, add_line(tree, branches->pdata[i], indent, fork), deeper, false);
	}
	g_ptr_array_unref(branches);
}

void mc_write_tree(const struct mc_view *view, const struct mc_section *section)
{
	g_autoptr(mc_table) table = mc_table_new("rrre");
	g_autoptr(GArray) origin =
		g_array_set_size(g_array_new(false, true, sizeof(struct member)), 1);
	bool downwards = !strcmp(view->options->call_graph, "caller");
	struct tree tree = { view, table, section->order.metric, section->all->value,
			     .downwards = downwards };
	const struct mc_stack_tree *nodes = &tree.functions.tree;

	mc_function_tree_init(&tree.functions, view, section);
	tree.by_name = g_new0(struct branch *, tree.functions.names.count);
	tree.links = mc_link_children(nodes);
	tree.totals = g_memdup2(tree.functions.self, nodes->count * sizeof(*tree.totals));
	for (uint32_t node = nodes->count; --node;)
		mc_cost_add(&tree.totals[nodes->nodes[node].parent], tree.totals[node],
			    tree.metric);
	mc_table_add(table, MC_DIM, NULL);
	mc_table_add(table, MC_DIM, "inclusive");
	mc_table_add(table, MC_DIM, "self");
	mc_table_addf(table, MC_DIM, "%s; under each function is what %s",
		      mc_metrics[tree.metric].title, downwards ? "it calls" : "calls it");
	add_branches(&tree, children_of(&tree, &(struct branch){ .members = origin }), "", true);
	mc_write_headline(view, section, NULL);
	mc_table_print(table, &view->terminal);
	mc_function_tree_clear(&tree.functions);
	g_free(tree.by_name);
	g_free(tree.links);
	g_free(tree.totals);
}
