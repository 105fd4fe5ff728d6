// SPDX-License-Identifier: MIT
#include "explain/groups.h"

#include <string.h>

#include "explain/labels.h"
#include "common/names.h"

/* The other spellings are perf's and pprof's. */
static const char *const key_names[MC_KEY_ROUTE][5] = {
	[MC_KEY_LINE] = { "line", "srcline", "lines" },
	[MC_KEY_FUNCTION] = { "function", "symbol", "sym", "functions" },
	[MC_KEY_FILE] = { "file", "srcfile", "files" },
	[MC_KEY_MODULE] = { "module", "dso" },
	[MC_KEY_THREAD] = { "thread", "tid" },
	[MC_KEY_PROCESS] = { "process", "pid" },
	[MC_KEY_COMMAND] = { "comm" },
	[MC_KEY_HOST] = { "host" },
	[MC_KEY_SCOPE] = { "scope" },
	[MC_KEY_KIND] = { "kind" },
	[MC_KEY_OP] = { "op" },
	[MC_KEY_OWNER] = { "owner", "symbol_daddr" },
	[MC_KEY_LEVEL] = { "level", "mem" },
	[MC_KEY_SNOOP] = { "snoop" },
	[MC_KEY_TLB] = { "tlb" },
	[MC_KEY_LOCKED] = { "locked" },
};

static bool add_key(struct mc_order *order, const char *name)
{
	for (enum mc_key key = 0; key < MC_KEY_ROUTE; key++) {
		if (!g_strv_contains(key_names[key], name))
			continue;
		for (unsigned int i = 0; i < order->key_count; i++)
			if (order->keys[i] == key)
				return true;
		order->keys[order->key_count++] = key;
		return true;
	}
	return false;
}

static bool refuse_key(const char *name, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (enum mc_key key = 0; key < MC_KEY_ROUTE; key++)
		g_string_append_printf(known, "%s, ", key_names[key][0]);
	return mc_fail(error, "--sort: unknown key '%s'; choose from %sor a metric such as %s",
		       name, known->str, "calls, bytes, time or max");
}

bool mc_order_parse(struct mc_order *order, const struct mc_options *options, GError **error)
{
	g_auto(GStrv) names = g_strsplit(options->sort ?: "", ",", 0);

	*order = (struct mc_order){ .metric = options->metric };
	for (char **name = names; *name; name++) {
		int metric = mc_metric_find(g_strstrip(*name));

		if (metric < 0 && !add_key(order, *name))
			return refuse_key(*name, error);
		if (metric >= 0 && order->metric >= 0 && metric != order->metric)
			return mc_fail(error, "--sort: can't rank by both %s and %s; choose one",
				       mc_metrics[order->metric].name, mc_metrics[metric].name);
		order->metric = metric < 0 ? order->metric : metric;
	}
	return true;
}

enum mc_metric mc_metric_for(const struct mc_profile *profile, enum memcaller_kind kind,
			     const struct mc_options *options)
{
	const GPtrArray *rows = profile->rows_of[kind];
	struct mc_order order;

	mc_order_parse(&order, options, NULL);
	if (kind == MEMCALLER_KIND_ACCESS &&
	    (order.metric < 0 || order.metric == MC_METRIC_WEIGHT)) {
		for (unsigned int i = 0; i < rows->len; i++)
			if (((const struct mc_row *)rows->pdata[i])->metrics[MC_METRIC_WEIGHT])
				return MC_METRIC_WEIGHT;
		return MC_METRIC_CALLS;
	}
	if (order.metric >= 0)
		return order.metric;
	/* A mapping's size is address space, which costs nothing. */
	return kind == MEMCALLER_KIND_MAP || kind >= MEMCALLER_KIND_FAULT ? MC_METRIC_CALLS
									  : MC_METRIC_BYTES;
}

static const char *command_of(const struct mc_process *process)
{
	return process && process->path ? mc_file_name(process->path) : "?";
}

static char *thread_label(const struct mc_thread *thread)
{
	if (!thread || !thread->tid)
		return g_strdup("(several threads)");
	return g_strdup_printf("%d:%s", thread->tid, thread->name ?: command_of(thread->process));
}

char *mc_key_label(const struct mc_profile *profile, const struct mc_row *row, enum mc_key key,
		   bool full_names)
{
	const struct mc_frame *caller = mc_row_caller(profile, row);
	const char *path = caller && caller->module ? caller->module->path : NULL;

	switch (key) {
	case MC_KEY_LINE:
	case MC_KEY_FUNCTION:
		return mc_caller_name(profile, row, full_names);
	case MC_KEY_FILE:
		if (caller && caller->file)
			return g_strdup(caller->file);
		return g_strdup_printf("(no source: %s)", path ? mc_file_name(path) : "no module");
	case MC_KEY_MODULE:
		return g_strdup(path ?: "(no module)");
	case MC_KEY_THREAD:
		return thread_label(row->tags->thread);
	case MC_KEY_PROCESS:
		if (!row->tags->process)
			return g_strdup("(several processes)");
		return g_strdup_printf("%d:%s", row->tags->process->pid,
				       command_of(row->tags->process));
	case MC_KEY_COMMAND:
		return g_strdup(command_of(row->tags->process));
	case MC_KEY_HOST:
		return g_strdup(row->tags->host ?: "(unknown host)");
	case MC_KEY_SCOPE:
		return g_strdup(row->tags->scope ?: "(no scope)");
	case MC_KEY_KIND:
		return g_strdup(memcaller_kind_name(row->kind));
	case MC_KEY_OP:
		return g_strdup(row->tags->op ?: "?");
	case MC_KEY_OWNER:
		return mc_row_owner(profile, row) ? mc_frame_label(mc_row_owner(profile, row))
						  : g_strdup(row->tags->data_symbol ?: "");
	case MC_KEY_LEVEL:
		return g_strdup(row->tags->level ?: "");
	case MC_KEY_SNOOP:
		return g_strdup(row->tags->snoop ?: "");
	case MC_KEY_TLB:
		return g_strdup(row->tags->tlb ?: "");
	case MC_KEY_ROUTE:
		return mc_row_route(profile, row);
	default:
		return g_strdup(row->tags->locked ? "locked" : "");
	}
}

/* Labels, and whatever else tells apart things that are labelled alike. */
static char *key_of(const struct mc_profile *profile, const struct mc_row *row,
		    const struct mc_order *order)
{
	/* The runtime's own work is told apart by its label alone. */
	const struct mc_frame *caller = mc_node_frame(profile, row->caller);
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < order->key_count; i++) {
		enum mc_key key = order->keys[i];
		g_autofree char *label = mc_key_label(profile, row, key, order->full_names);

		g_string_append_printf(text, "%s\n", label);
		if (key <= MC_KEY_FUNCTION && caller && caller->module)
			g_string_append_printf(text, "%s\n", caller->module->path ?: "");
		if (key == MC_KEY_LINE && caller)
			g_string_append_printf(text, "%s:%u\n", caller->file ?: "", caller->line);
		if ((key == MC_KEY_THREAD || key == MC_KEY_PROCESS) && row->tags->host)
			g_string_append_printf(text, "%s\n", row->tags->host);
	}
	return g_string_free(text, FALSE);
}

static struct mc_group *group_new(const struct mc_profile *profile, enum mc_metric metric,
				  GPtrArray *rows)
{
	struct mc_group group = { .profile = profile, .metric = metric, .rows = rows };

	return g_memdup2(&group, sizeof(group));
}

void mc_group_free(struct mc_group *group)
{
	for (enum mc_key key = 0; key < MC_KEY_COUNT; key++)
		g_clear_pointer(&group->parts[key], g_ptr_array_unref);
	g_ptr_array_unref(group->rows);
	g_free(group->key);
	g_free(group);
}

static void consider(struct mc_group *group, const struct mc_row *row)
{
	if (!group->heaviest ||
	    mc_row_outweighs(group->profile, row, group->heaviest, group->metric))
		group->heaviest = row;
	if (row->metrics[MC_METRIC_MAX_NS] &&
	    (!group->longest ||
	     mc_row_outweighs(group->profile, row, group->longest, MC_METRIC_MAX_NS)))
		group->longest = row;
}

static void count_row(struct mc_group *group, const struct mc_row *row)
{
	consider(group, row);
	mc_metrics_add(group->metrics, row->metrics);
	group->value = group->metrics[group->metric];
	group->own_ns = mc_saturating_add(group->own_ns, row->own_ns);
	group->estimated |= row->estimated;
}

struct mc_group *mc_group_all(const struct mc_profile *profile, GPtrArray *rows,
			      enum mc_metric metric)
{
	struct mc_group *group = group_new(profile, metric, g_ptr_array_ref(rows));

	for (unsigned int i = 0; i < rows->len; i++)
		count_row(group, rows->pdata[i]);
	return group;
}

struct mc_group *mc_group_sum(GPtrArray *rows, const GPtrArray *groups)
{
	const struct mc_group *first = groups->pdata[0];
	struct mc_group *sum = group_new(first->profile, first->metric, g_ptr_array_ref(rows));

	for (unsigned int i = 0; i < groups->len; i++) {
		const struct mc_group *group = groups->pdata[i];

		consider(sum, group->heaviest);
		consider(sum, group->longest ?: group->heaviest);
		mc_metrics_add(sum->metrics, group->metrics);
		sum->own_ns = mc_saturating_add(sum->own_ns, group->own_ns);
		sum->estimated |= group->estimated;
	}
	sum->value = sum->metrics[sum->metric];
	return sum;
}

static int compare_groups(const void *first, const void *second)
{
	const struct mc_group *a = *(void *const *)first, *b = *(void *const *)second;

	if (a->value != b->value)
		return a->value > b->value ? -1 : 1;
	return strcmp(a->key, b->key);
}

void mc_groups_sort(GPtrArray *groups)
{
	g_ptr_array_sort(groups, compare_groups);
}

/* A frame's id, or else the node from which a label has to be worked out. */
static uint32_t code_id(const struct mc_profile *profile, struct mc_stack stack, uint32_t chosen)
{
	return chosen ? 2 * mc_node_frame_id(profile, chosen) : 2u * stack.node + 1;
}

/*
 * A number for the ids that decide a row's key, so that it is spelled out only once for rows that
 * are alike. The tree serves to number lists of ids.
 */
static uint32_t likeness_of(struct mc_stack_tree *lists, const struct mc_profile *profile,
			    const struct mc_row *row, unsigned int keys)
{
	uint32_t list = mc_stack_tree_child(lists, 0, row->tags->key->id);

	if (keys & ((2 << MC_KEY_MODULE) - 1))
		list = mc_stack_tree_child(lists, list, code_id(profile, row->stack, row->caller));
	if (keys & 1 << MC_KEY_OWNER)
		list = mc_stack_tree_child(lists, list,
					   code_id(profile, row->owner, row->owner_caller));
	if (!(keys & 1 << MC_KEY_ROUTE))
		return list;
	list = mc_stack_tree_child(lists, list, row->inside ? row->inside->id + 1 : 0);
	for (uint32_t node = row->stack.node; row->caller && node >= row->caller;
	     node = mc_node_parent(profile, node))
		list = mc_stack_tree_child(lists, list, mc_node_frame_id(profile, node));
	return list;
}

GPtrArray *mc_group_rows(const struct mc_profile *profile, const GPtrArray *rows,
			 const struct mc_order *order)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)mc_group_free);
	g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) by_likeness = g_ptr_array_new();
	struct mc_stack_tree lists;
	unsigned int keys = 0;

	mc_stack_tree_init(&lists);
	for (unsigned int i = 0; i < order->key_count; i++)
		keys |= 1 << order->keys[i];
	for (unsigned int i = 0; i < rows->len; i++) {
		uint32_t likeness = likeness_of(&lists, profile, rows->pdata[i], keys);
		struct mc_group **group;
		g_autofree char *key = NULL;

		if (likeness >= by_likeness->len)
			g_ptr_array_set_size(by_likeness, lists.capacity);
		group = (struct mc_group **)&by_likeness->pdata[likeness];
		if (!*group)
			*group = g_hash_table_lookup(by_key,
						     key = key_of(profile, rows->pdata[i], order));
		if (!*group) {
			*group = group_new(profile, order->metric, g_ptr_array_new());
			(*group)->key = g_steal_pointer(&key);
			g_hash_table_insert(by_key, (*group)->key, *group);
			g_ptr_array_add(groups, *group);
		}
		g_ptr_array_add((*group)->rows, rows->pdata[i]);
		count_row(*group, rows->pdata[i]);
	}
	mc_stack_tree_clear(&lists);
	mc_groups_sort(groups);
	return groups;
}

GPtrArray *mc_group_parts(struct mc_group *group, enum mc_key key, enum mc_metric metric)
{
	GPtrArray **parts = &group->parts[key];

	if (*parts && (*parts)->len && ((struct mc_group *)(*parts)->pdata[0])->metric != metric)
		g_clear_pointer(parts, g_ptr_array_unref);
	if (!*parts)
		*parts = mc_group_rows(group->profile, group->rows, MC_ORDER(metric, key));
	return *parts;
}

char *mc_group_route(struct mc_group *group, bool *only)
{
	const GPtrArray *routes = mc_group_parts(group, MC_KEY_ROUTE, group->metric);
	const struct mc_group *best = routes->pdata[0];

	for (unsigned int i = 1; i < routes->len; i++) {
		const struct mc_group *route = routes->pdata[i];

		if (route->value == best->value &&
		    mc_row_compare(group->profile, route->heaviest, best->heaviest) < 0)
			best = route;
	}
	*only = routes->len == 1;
	return mc_row_route(group->profile, best->heaviest);
}

struct mc_histogram mc_group_sizes(const struct mc_group *group)
{
	struct mc_histogram total = { 0 };

	for (unsigned int i = 0; i < group->rows->len; i++) {
		struct mc_histogram sizes = mc_row_sizes(group->profile, group->rows->pdata[i]);

		mc_histogram_merge(&total, &sizes);
	}
	return total;
}
