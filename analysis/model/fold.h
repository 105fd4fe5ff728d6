/* SPDX-License-Identifier: MIT */
/* What it takes to see the stack tree another way, with each node visited once. */
#ifndef MC_MODEL_FOLD_H
#define MC_MODEL_FOLD_H

#include "model/profile.h"

/* A value for each node, made from its parent's when it is first asked for. Node 0 has "root". */
struct mc_fold {
	const struct mc_profile *profile;
	uint32_t (*step)(void *data, uint32_t parent_value, uint32_t node);
	void *data;
	uint32_t root;
	uint32_t *known; /* by node: its value plus 1. Start at NULL, and free it. */
};

uint32_t mc_fold_node(struct mc_fold *fold, uint32_t node);

/* Numbers distinct strings from 0. Start zeroed. */
struct mc_string_table {
	GHashTable *ids;
	GPtrArray *strings;
};

uint32_t mc_string_id(struct mc_string_table *table, const char *text);

/* The same, and frees the text. */
uint32_t mc_string_id_take(struct mc_string_table *table, char *text);
void mc_string_table_clear(struct mc_string_table *table);

static inline const char *mc_string_at(const struct mc_string_table *table, uint32_t id)
{
	return table->strings->pdata[id];
}

/* A list of each node's children, which ends with 0. */
struct mc_node_links {
	uint32_t first_child;
	uint32_t next_sibling;
};

/* By node, for g_free(). */
struct mc_node_links *mc_link_children(const struct mc_stack_tree *tree);

#endif /* MC_MODEL_FOLD_H */
