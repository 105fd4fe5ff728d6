// SPDX-License-Identifier: MIT
#include "model/fold.h"

uint32_t mc_fold_node(struct mc_fold *fold, uint32_t node)
{
	if (!node)
		return fold->root;
	if (!fold->known)
		fold->known = g_new0(uint32_t, fold->profile->tree.count);
	if (!fold->known[node]) {
		uint32_t inherited = mc_fold_node(fold, mc_node_parent(fold->profile, node));

		fold->known[node] = fold->step(fold->data, inherited, node) + 1;
	}
	return fold->known[node] - 1;
}

uint32_t mc_string_id(struct mc_string_table *table, const char *text)
{
	void *id;

	if (!table->ids) {
		table->ids = g_hash_table_new(g_str_hash, g_str_equal);
		table->strings = g_ptr_array_new_with_free_func(g_free);
	}
	if (!g_hash_table_lookup_extended(table->ids, text, NULL, &id)) {
		char *copy = g_strdup(text);

		id = GUINT_TO_POINTER(table->strings->len);
		g_hash_table_insert(table->ids, copy, id);
		g_ptr_array_add(table->strings, copy);
	}
	return GPOINTER_TO_UINT(id);
}

uint32_t mc_string_id_take(struct mc_string_table *table, char *text)
{
	uint32_t id = mc_string_id(table, text);

	g_free(text);
	return id;
}

void mc_string_table_clear(struct mc_string_table *table)
{
	g_clear_pointer(&table->ids, g_hash_table_unref);
	g_clear_pointer(&table->strings, g_ptr_array_unref);
}

struct mc_node_links *mc_link_children(const struct mc_stack_tree *tree)
{
	struct mc_node_links *links = g_new0(struct mc_node_links, tree->count);

	for (uint32_t node = tree->count; --node;) {
		links[node].next_sibling = links[tree->nodes[node].parent].first_child;
		links[tree->nodes[node].parent].first_child = node;
	}
	return links;
}
