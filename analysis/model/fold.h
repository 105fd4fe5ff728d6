/* SPDX-License-Identifier: MIT */
/* What it takes to see the stack tree another way, with each node visited once. */
#ifndef MC_MODEL_FOLD_H
#define MC_MODEL_FOLD_H

#include "model/profile.h"

/*
 * A value for each node, made from its parent's when it is first asked for. Node 0 has "root".
 * Set the fields up to "root", as far as they are needed, and leave the rest zeroed.
 */
typedef struct mc_fold {
	const struct mc_profile *profile;
	uint32_t (*describe)(void *data, const struct mc_frame *frame); /* asked once for a frame */
	uint32_t (*step)(struct mc_fold *fold, uint32_t outer, uint32_t node);
	void *data;
	struct mc_stack_tree *tree;
	uint32_t root;
	uint32_t *by_frame, *by_node; /* each a value plus 1 */
} mc_fold;

uint32_t mc_fold_frame(struct mc_fold *fold, const struct mc_frame *frame);
uint32_t mc_fold_node(struct mc_fold *fold, uint32_t node);
void mc_fold_clear(struct mc_fold *fold);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mc_fold, mc_fold_clear)

/* Two steps: one ORs the frames' values, and the other makes them the frames of fold->tree. */
uint32_t mc_fold_any(struct mc_fold *fold, uint32_t outer, uint32_t node);
uint32_t mc_fold_into_tree(struct mc_fold *fold, uint32_t outer, uint32_t node);

/* Numbers distinct strings from 0, and keeps a copy of each. Start zeroed. */
struct mc_string_table {
	GHashTable *ids;
	const char **strings;
	uint32_t count;
};

uint32_t mc_string_id(struct mc_string_table *table, const char *text);
void mc_string_table_clear(struct mc_string_table *table);

/* A list of each node's children, which ends with 0. */
struct mc_node_links {
	uint32_t first_child;
	uint32_t next_sibling;
};

/* By node, for g_free(). */
struct mc_node_links *mc_link_children(const struct mc_stack_tree *tree);

#endif /* MC_MODEL_FOLD_H */
