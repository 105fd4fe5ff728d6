// SPDX-License-Identifier: MIT
/* The order of rows, which depends on what they say and not on the order of the input. */
#include "model/rows.h"

static int order_strings(const char *a, const char *b)
{
	return a == b ? 0 : g_strcmp0(a, b);
}

static int order_modules(const struct mc_module *a, const struct mc_module *b)
{
	if (a == b || !a || !b)
		return MC_COMPARE(!!a, !!b);
	return order_strings(a->build_id, b->build_id) ?: order_strings(a->path, b->path);
}

static int order_frames(const struct mc_frame *a, const struct mc_frame *b)
{
	int order = order_modules(a->module, b->module) ?: MC_COMPARE(a->offset, b->offset);

	return order ?: order_strings(a->function, b->function);
}

static int order_stacks(const struct mc_profile *profile, struct mc_stack a, struct mc_stack b)
{
	uint32_t x = a.node, y = b.node;

	for (; x && y && x != y; x = mc_node_parent(profile, x), y = mc_node_parent(profile, y)) {
		int order = 0;

		if (mc_node_frame_id(profile, x) != mc_node_frame_id(profile, y))
			order = order_frames(mc_node_frame(profile, x), mc_node_frame(profile, y));
		if (order)
			return order;
	}
	return MC_COMPARE(!!x, !!y) ?: MC_COMPARE(a.end, b.end);
}

/* The tags that matter only where the stacks and owners are the same. */
static int order_details(const struct mc_tags *a, const struct mc_tags *b)
{
	int order = order_strings(a->level, b->level);

	order = order ?: order_strings(a->snoop, b->snoop);
	order = order ?: order_strings(a->tlb, b->tlb);
	order = order ?: order_strings(a->data_symbol, b->data_symbol);
	order = order ?: order_strings(a->data_object, b->data_object);
	order = order ?: MC_COMPARE(a->locked, b->locked);
	order = order ?: MC_COMPARE(a->estimated, b->estimated);
	order = order ?: MC_COMPARE(a->overflow, b->overflow);
	order = order ?: order_strings(a->host, b->host);
	if (!order && a->process && b->process)
		order = MC_COMPARE(a->process->pid, b->process->pid);
	if (!order && a->thread && b->thread)
		order = MC_COMPARE(a->thread->tid, b->thread->tid);
	return order;
}

int mc_row_compare(const struct mc_row *a, const struct mc_row *b)
{
	const struct mc_profile *profile = a->tags->profile;
	int order = MC_COMPARE(a->kind, b->kind);

	order = order ?: MC_COMPARE(b->metrics[MC_METRIC_BYTES], a->metrics[MC_METRIC_BYTES]);
	order = order ?: MC_COMPARE(b->metrics[MC_METRIC_CALLS], a->metrics[MC_METRIC_CALLS]);
	order = order ?: order_strings(a->tags->op, b->tags->op);
	order = order ?: order_stacks(profile, a->stack, b->stack);
	order = order ?: order_strings(a->tags->scope, b->tags->scope);
	order = order ?: order_stacks(profile, a->owner, b->owner);
	order = order ?: order_details(a->tags, b->tags);
	return order ?: MC_COMPARE(a->id, b->id);
}

static int order_rows(const void *a, const void *b)
{
	return mc_row_compare(*(void *const *)a, *(void *const *)b);
}

GPtrArray *mc_sorted_rows(const struct mc_profile *profile)
{
	GPtrArray *rows = g_ptr_array_copy(profile->rows, NULL, NULL);

	g_ptr_array_sort(rows, order_rows);
	return rows;
}
