// SPDX-License-Identifier: MIT
#include "model/fold.h"

uint32_t mc_fold_frame(struct mc_fold *fold, const struct mc_frame *frame)
{
	if (!fold->by_frame)
		fold->by_frame = mc_side_table(fold->profile->frames, sizeof(uint32_t));
	if (!fold->by_frame[frame->id])
		fold->by_frame[frame->id] = fold->describe(fold->data, frame) + 1;
	return fold->by_frame[frame->id] - 1;
}

uint32_t mc_fold_node(struct mc_fold *fold, uint32_t node)
{
	if (!node)
		return fold->root;
	if (!fold->by_node)
		fold->by_node = g_new0(uint32_t, fold->profile->tree.count);
	if (!fold->by_node[node]) {
		uint32_t outer = mc_fold_node(fold, mc_node_parent(fold->profile, node));

		fold->by_node[node] = fold->step(fold, outer, node) + 1;
	}
	return fold->by_node[node] - 1;
}

void mc_fold_clear(struct mc_fold *fold)
{
	g_clear_pointer(&fold->by_frame, g_free);
	g_clear_pointer(&fold->by_node, g_free);
}

uint32_t mc_fold_any(struct mc_fold *fold, uint32_t outer, uint32_t node)
{
	return outer | mc_fold_frame(fold, mc_node_frame(fold->profile, node));
}

uint32_t mc_fold_into_tree(struct mc_fold *fold, uint32_t outer, uint32_t node)
{
	return mc_stack_tree_child(fold->tree, outer, mc_fold_any(fold, 0, node));
}

uint32_t mc_string_id(struct mc_string_table *table, const char *text)
{
	void *id;

	if (!table->ids)
		table->ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (g_hash_table_lookup_extended(table->ids, text, NULL, &id))
		return GPOINTER_TO_UINT(id);
	if (!(table->count & (table->count - 1)))
		table->strings = g_renew(const char *, table->strings, MAX(2 * table->count, 1));
	table->strings[table->count] = text = g_strdup(text);
	g_hash_table_insert(table->ids, (void *)text, GUINT_TO_POINTER(table->count));
	return table->count++;
}

void mc_string_table_clear(struct mc_string_table *table)
{
	g_clear_pointer(&table->ids, g_hash_table_unref);
	g_clear_pointer(&table->strings, g_free);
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
