// SPDX-License-Identifier: MIT
/*
 * A row's first frame is the return address of a traced call, so a row that has that frame
 * further up its own stack, above the runtime's, happened during the call. Such time is taken off
 * the rows of the same call site and callers or, where a stack was cut short, off all the rows of
 * that site.
 */
#include <string.h>

#include "common/hash.h"
#include "explain/explain.h"

#define COMPARED_FRAMES 12
#define DEEPEST_CALL 16

/* The rows of calls that start with some frames. */
struct calls {
	const struct mc_row *row; /* the first in the rows' order */
	double time_ns;
	double nested_ns;
};

/* Those that start with one frame. */
struct site {
	struct calls calls;
	uint8_t holds;	/* the kinds that can happen inside one of them, by MC_KIND_BIT() */
	bool has_paths; /* some row may have happened inside */
};

/* Those that share their first frames with a row that may have happened inside them. */
struct path {
	uint32_t frames[COMPARED_FRAMES]; /* each id plus 1, and 0 past the stack's end */
	struct calls calls;
};

struct nester {
	struct mc_profile *profile;
	struct site *sites; /* by frame */
	GHashTable *paths;
};

static unsigned int kinds_inside(const struct mc_tags *call)
{
	unsigned int kinds = MC_ALL_KINDS & ~(MC_KIND_BIT(MEMCALLER_KIND_FAULT) - 1);

	if (call->kind == MEMCALLER_KIND_COPY && call->op && strstr(call->op, "dup"))
		return kinds | MC_KIND_BIT(MEMCALLER_KIND_HEAP) | MC_KIND_BIT(MEMCALLER_KIND_MAP);
	return call->kind == MEMCALLER_KIND_HEAP ? kinds | MC_KIND_BIT(MEMCALLER_KIND_MAP) : kinds;
}

MC_DEFINE_KEY(path, offsetof(struct path, calls))

static struct site *site_at(const struct nester *nester, uint32_t node)
{
	return &nester->sites[mc_node_frame_id(nester->profile, node)];
}

static struct calls *path_from(const struct nester *nester, uint32_t node, bool create)
{
	struct path key = { 0 }, *path;

	for (int i = 0; node && i < COMPARED_FRAMES; node = mc_node_parent(nester->profile, node))
		key.frames[i++] = mc_node_frame_id(nester->profile, node) + 1;
	path = g_hash_table_lookup(nester->paths, &key);
	if (!path && create) {
		path = g_memdup2(&key, sizeof(key));
		g_hash_table_add(nester->paths, path);
	}
	return path ? &path->calls : NULL;
}

/* Only the row's kind and op matter, so one with the same tags needn't be compared. */
static void add_call(struct calls *calls, const struct mc_row *row)
{
	if (!calls->row ||
	    (calls->row->tags->key != row->tags->key && mc_row_compare(row, calls->row) < 0))
		calls->row = row;
	calls->time_ns += row->metrics[MC_METRIC_TIME_NS];
}

static bool is_call(const struct mc_row *row)
{
	return row->kind < MEMCALLER_KIND_FAULT && row->stack.node;
}

/* Lists the row's nodes at which it may be inside a call, and returns how many. */
static unsigned int find_sites(const struct nester *nester, const struct mc_row *row,
			       uint32_t nodes[DEEPEST_CALL])
{
	const struct mc_profile *profile = nester->profile;
	/* Rows of two kinds of call at one site are pooled there, and neither is in the other. */
	uint32_t node = is_call(row) ? mc_node_parent(profile, row->stack.node) : row->stack.node;
	unsigned int count = 0;

	while (node && mc_frame_is_kernel(mc_node_frame(profile, node)))
		node = mc_node_parent(profile, node);
	for (int i = 0; node && i < DEEPEST_CALL; i++, node = mc_node_parent(profile, node))
		if (site_at(nester, node)->holds & MC_KIND_BIT(row->kind))
			nodes[count++] = node;
	return count;
}

/* Because of tail calls, a site may lead to other code as well as to the traced function. */
static bool is_within_call(const struct mc_row *row, uint32_t site, const struct mc_row *call)
{
	const struct mc_frame *callee = NULL;
	bool runtime = true;

	for (uint32_t node = row->stack.node; node != site;
	     node = mc_node_parent(row->tags->profile, node)) {
		callee = mc_row_frame(row, node);
		runtime &= callee->origin == MC_ORIGIN_RUNTIME;
	}
	return runtime || mc_row_is(call, callee->function);
}

static void place(const struct nester *nester, struct mc_row *row)
{
	uint32_t nodes[DEEPEST_CALL];
	unsigned int count = find_sites(nester, row, nodes);

	for (unsigned int i = 0; i < count && !row->inside; i++) {
		struct calls *calls = path_from(nester, nodes[i], true);

		if (!calls->row)
			calls = &site_at(nester, nodes[i])->calls;
		if (!(kinds_inside(calls->row->tags) & MC_KIND_BIT(row->kind)) ||
		    !is_within_call(row, nodes[i], calls->row))
			continue;
		row->inside = calls->row;
		if (row->kind != MEMCALLER_KIND_KERNEL)
			calls->nested_ns += row->metrics[MC_METRIC_TIME_NS];
	}
}

/* Adds up the calls by site, and returns the rows that may be inside one. */
static GPtrArray *survey(const struct nester *nester)
{
	const struct mc_profile *profile = nester->profile;
	g_autofree uint8_t *holds = mc_side_table(profile->tags, sizeof(uint8_t));
	GPtrArray *inner = g_ptr_array_new();

	for (unsigned int i = 0; i < profile->tags->len; i++)
		holds[i] = kinds_inside(profile->tags->pdata[i]);
	mc_for_each_row(row, profile->rows) {
		row->own_ns = row->metrics[MC_METRIC_TIME_NS];
		if (is_call(row)) {
			add_call(&site_at(nester, row->stack.node)->calls, row);
			site_at(nester, row->stack.node)->holds |= holds[row->tags->id];
		}
		/* The user's own code allocates directly, and most rows are such. */
		if (row->kind == MEMCALLER_KIND_MAP || row->kind >= MEMCALLER_KIND_FAULT ||
		    (row->kind == MEMCALLER_KIND_HEAP && row->blame != row->stack.node))
			g_ptr_array_add(inner, row);
	}
	return inner;
}

/* Makes the paths that the row may need. Returns whether there are any. */
static bool open_paths(const struct nester *nester, const struct mc_row *row)
{
	uint32_t nodes[DEEPEST_CALL];
	unsigned int count = find_sites(nester, row, nodes);

	for (unsigned int i = 0; i < count; i++) {
		site_at(nester, nodes[i])->has_paths = true;
		path_from(nester, nodes[i], true);
	}
	return count;
}

/* Both times are estimates, so the nested one may well be the greater. */
static double nested_share(const struct calls *calls)
{
	if (!calls)
		return 0;
	return calls->nested_ns < calls->time_ns ? calls->nested_ns / calls->time_ns : 1;
}

void mc_find_nesting(struct mc_profile *profile)
{
	g_autofree struct site *sites = mc_side_table(profile->frames, sizeof(struct site));
	g_autoptr(GHashTable) paths = g_hash_table_new_full(hash_path, same_path, g_free, NULL);
	struct nester nester = { profile, sites, paths };
	g_autoptr(GPtrArray) inner = survey(&nester);
	struct calls **path_of; /* by row */

	for (unsigned int i = inner->len; i--;)
		if (!open_paths(&nester, inner->pdata[i]))
			g_ptr_array_remove_index_fast(inner, i);
	if (!inner->len)
		return;
	path_of = g_new0(struct calls *, mc_row_id_limit(profile));
	mc_for_each_row(row, profile->rows)
		if (is_call(row) && site_at(&nester, row->stack.node)->has_paths &&
		    (path_of[row->id] = path_from(&nester, row->stack.node, false)))
			add_call(path_of[row->id], row);
	mc_for_each_row(row, inner)
		place(&nester, row);
	mc_for_each_row(row, profile->rows) {
		double share = 0;

		if (is_call(row))
			share = nested_share(&site_at(&nester, row->stack.node)->calls) +
				nested_share(path_of[row->id]);
		if (share > 0)
			row->own_ns = share < 1 ? (uint64_t)(row->own_ns * (1 - share)) : 0;
	}
	g_free(path_of);
}
