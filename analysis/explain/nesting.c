// SPDX-License-Identifier: MIT
/*
 * A row's first frame is the return address of a traced call, so a row that has that frame
 * further up its own stack, above the runtime's, happened during the call. Such time is taken off
 * the rows of the same call site and callers or, where a stack was cut short, off all the rows of
 * that site.
 */
#include "explain/nesting.h"

#include <string.h>

#include "explain/origin.h"
#include "common/hash.h"

#define COMPARED_FRAMES 12
#define DEEPEST_CALL 16

/* The rows that start with some frames. */
struct host {
	const struct mc_frame *const *frames;
	uint32_t depth;
	const struct mc_row *row;
	double time_ns;
	double nested_ns;
};

static bool can_hold(const struct mc_row *outer, const struct mc_row *inner)
{
	bool allocates =
		outer->kind == MEMCALLER_KIND_COPY && outer->op && strstr(outer->op, "dup");

	if (inner->kind == MEMCALLER_KIND_MAP)
		return allocates || outer->kind == MEMCALLER_KIND_HEAP;
	return inner->kind == MEMCALLER_KIND_HEAP ? allocates : inner->kind >= MEMCALLER_KIND_FAULT;
}

static guint hash_host(const void *key)
{
	const struct host *host = key;
	uint64_t hash = 0;

	for (uint32_t i = 0; i < host->depth; i++)
		hash = mc_hash_pointer(hash, host->frames[i]);
	return hash;
}

static gboolean same_host(const void *first, const void *second)
{
	const struct host *a = first, *b = second;

	return a->depth == b->depth && !memcmp(a->frames, b->frames, a->depth * sizeof(void *));
}

static struct host key_at(const struct mc_stack *stack, uint32_t from, uint32_t frames)
{
	return (struct host){ .frames = stack->frames + from,
			      .depth = MIN(frames, stack->depth - from) };
}

static struct host *find(GHashTable *hosts, const struct mc_stack *stack, uint32_t from,
			 uint32_t frames)
{
	struct host key = key_at(stack, from, frames);

	return g_hash_table_lookup(hosts, &key);
}

static void add_host(GHashTable *hosts, const struct mc_row *row, uint32_t frames)
{
	struct host key = key_at(row->stack, 0, frames), *host = g_hash_table_lookup(hosts, &key);

	if (!host) {
		host = g_memdup2(&key, sizeof(key));
		g_hash_table_add(hosts, host);
	}
	if (!host->row || can_hold(row, host->row))
		host->row = row;
	host->time_ns += row->metrics[MC_METRIC_TIME_NS];
}

static bool is_call(const struct mc_row *row)
{
	return row->kind < MEMCALLER_KIND_FAULT && row->stack->depth;
}

/* Because of tail calls, a site may lead to other code as well as to the traced function. */
static bool is_within_call(const struct mc_row *row, uint32_t position, const struct mc_row *call)
{
	if (position && !g_strcmp0(row->stack->frames[position - 1]->function, call->op))
		return true;
	for (uint32_t i = 0; i < position; i++)
		if (mc_frame_origin(row->stack->frames[i]) != MC_ORIGIN_RUNTIME)
			return false;
	return true;
}

static void place(GHashTable *sites, GHashTable *paths, struct mc_row *row)
{
	const struct mc_stack *stack = row->stack;
	/* Rows of two kinds of call at one site are already pooled in its host. */
	uint32_t first = is_call(row);

	row->inside = NULL;
	/* The user's own code allocates directly, and most rows are such. */
	if (row->kind != MEMCALLER_KIND_MAP && row->kind < MEMCALLER_KIND_FAULT &&
	    (row->kind != MEMCALLER_KIND_HEAP || row->blame == 0))
		return;
	while (first < stack->depth && mc_frame_is_kernel(stack->frames[first]))
		first++;
	for (uint32_t i = first; i < MIN(stack->depth, first + DEEPEST_CALL); i++) {
		struct host *site = find(sites, stack, i, 1), *path;

		if (!site)
			continue;
		path = find(paths, stack, i, COMPARED_FRAMES) ?: site;
		if (!can_hold(path->row, row) || !is_within_call(row, i, path->row))
			continue;
		row->inside = path->row;
		if (row->kind != MEMCALLER_KIND_KERNEL)
			path->nested_ns += row->metrics[MC_METRIC_TIME_NS];
		return;
	}
}

/* Both times are estimates, so the nested one may well be the greater. */
static double nested_share(const struct host *host)
{
	return host->nested_ns < host->time_ns ? host->nested_ns / host->time_ns : 1;
}

void mc_find_nesting(struct mc_profile *profile)
{
	g_autoptr(GHashTable) sites = g_hash_table_new_full(hash_host, same_host, g_free, NULL);
	g_autoptr(GHashTable) paths = g_hash_table_new_full(hash_host, same_host, g_free, NULL);

	for (unsigned int i = 0; i < profile->rows->len; i++) {
		if (is_call(mc_profile_row(profile, i))) {
			add_host(sites, mc_profile_row(profile, i), 1);
			add_host(paths, mc_profile_row(profile, i), COMPARED_FRAMES);
		}
	}
	for (unsigned int i = 0; i < profile->rows->len; i++)
		place(sites, paths, mc_profile_row(profile, i));
	for (unsigned int i = 0; i < profile->rows->len; i++) {
		struct mc_row *row = mc_profile_row(profile, i);
		double share = 0;

		if (is_call(row))
			share = nested_share(find(sites, row->stack, 0, 1)) +
				nested_share(find(paths, row->stack, 0, COMPARED_FRAMES));
		row->own_ns = row->metrics[MC_METRIC_TIME_NS];
		if (share > 0)
			row->own_ns = share < 1 ? (uint64_t)(row->own_ns * (1 - share)) : 0;
	}
}
