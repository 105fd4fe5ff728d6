// SPDX-License-Identifier: MIT
#include <string.h>

#include "common/names.h"
#include "explain/groups.h"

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
	static const uint8_t splits[MC_KEY_ROUTE] = { [MC_KEY_THREAD] = MC_SPLIT_THREAD,
						      [MC_KEY_PROCESS] = MC_SPLIT_PROCESS,
						      [MC_KEY_COMMAND] = MC_SPLIT_PROCESS,
						      [MC_KEY_HOST] = MC_SPLIT_HOST };

	for (enum mc_key key = 0; key < MC_KEY_ROUTE; key++) {
		if (!g_strv_contains(key_names[key], name))
			continue;
		for (unsigned int i = 0; i < order->key_count; i++)
			if (order->keys[i] == key)
				return true;
		order->keys[order->key_count++] = key;
		order->split |= splits[key];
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
	struct mc_order order;

	mc_order_parse(&order, options, NULL);
	if (kind == MEMCALLER_KIND_ACCESS &&
	    (order.metric < 0 || order.metric == MC_METRIC_WEIGHT)) {
		mc_for_each_row(row, profile->rows_of[kind])
			if (row->metrics[MC_METRIC_WEIGHT])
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

const char *mc_key_label(const struct mc_row *row, enum mc_key key, bool full_names)
{
	const struct mc_frame *caller = mc_row_caller(row);
	const char *path = caller && caller->module ? caller->module->path : NULL;
	const struct mc_tags *tags = row->tags;
	const char *const plain[MC_KEY_COUNT] = {
		[MC_KEY_FILE] = caller ? caller->file : NULL,
		[MC_KEY_MODULE] = path ?: "(no module)",
		[MC_KEY_THREAD] = "(several threads)",
		[MC_KEY_PROCESS] = "(several processes)",
		[MC_KEY_COMMAND] = command_of(tags->process),
		[MC_KEY_HOST] = tags->host ?: "(unknown host)",
		[MC_KEY_SCOPE] = tags->scope ?: "(no scope)",
		[MC_KEY_KIND] = memcaller_kind_name(row->kind),
		[MC_KEY_OP] = tags->op ?: "?",
		[MC_KEY_OWNER] = tags->data_symbol,
		[MC_KEY_LEVEL] = tags->level,
		[MC_KEY_SNOOP] = tags->snoop,
		[MC_KEY_TLB] = tags->tlb,
		[MC_KEY_LOCKED] = tags->locked ? "locked" : NULL,
	};

	if (key <= MC_KEY_FUNCTION)
		return mc_caller_name(row, full_names);
	if (key == MC_KEY_FILE && !plain[key])
		return mc_label("(no source: %s)", path ? mc_file_name(path) : "no module");
	if (key == MC_KEY_THREAD && tags->thread && tags->thread->tid)
		return mc_label("%d:%s", tags->thread->tid,
				tags->thread->name ?: command_of(tags->thread->process));
	if (key == MC_KEY_PROCESS && tags->process)
		return mc_label("%d:%s", tags->process->pid, command_of(tags->process));
	if (key == MC_KEY_OWNER && row->owner.node)
		return mc_frame_label(mc_row_owner(row));
	return key == MC_KEY_ROUTE ? mc_row_route(row) : plain[key] ?: "";
}

/* Labels, and whatever else tells apart things that are labelled alike. */
static char *key_of(const struct mc_row *row, const struct mc_order *order)
{
	/* The runtime's own work is told apart by its label alone. */
	const struct mc_frame *caller = mc_row_frame(row, row->caller);
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < order->key_count; i++) {
		enum mc_key key = order->keys[i];

		g_string_append_printf(text, "%s\n", mc_key_label(row, key, order->full_names));
		if (key <= MC_KEY_FUNCTION && caller && caller->module)
			g_string_append_printf(text, "%s\n", caller->module->path);
		if (key == MC_KEY_LINE && caller)
			g_string_append_printf(text, "%s:%u\n", caller->file ?: "", caller->line);
		if ((key == MC_KEY_THREAD || key == MC_KEY_PROCESS) && row->tags->host)
			g_string_append_printf(text, "%s\n", row->tags->host);
	}
	return g_string_free(text, FALSE);
}

void mc_group_free(struct mc_group *group)
{
	for (enum mc_key key = 0; key < MC_KEY_COUNT; key++)
		g_clear_pointer(&group->parts[key], g_ptr_array_unref);
	g_ptr_array_unref(group->rows);
	g_free(group->key);
	g_free(group);
}

/* Adds a row, or the totals of a group and its heaviest row. */
static void add(struct mc_group *group, const struct mc_row *row, const uint64_t *metrics,
		uint64_t own_ns, bool estimated)
{
	if (!group->heaviest || mc_row_outweighs(row, group->heaviest, group->metric))
		group->heaviest = row;
	mc_metrics_add(group->metrics, metrics);
	group->value = group->metrics[group->metric];
	group->own_ns = mc_saturating_add(group->own_ns, own_ns);
	group->estimated |= estimated;
}

static struct mc_group *group_new(GPtrArray *rows, enum mc_metric metric)
{
	return g_memdup2(&(struct mc_group){ .rows = rows, .metric = metric },
			 sizeof(struct mc_group));
}

struct mc_group *mc_group_sum(GPtrArray *rows, const GPtrArray *groups, enum mc_metric metric)
{
	struct mc_group *sum = group_new(g_ptr_array_ref(rows), metric);

	mc_for_each(const struct mc_group, group, groups)
		add(sum, group->heaviest, group->metrics, group->own_ns, group->estimated);
	return sum;
}

static int compare_groups(const void *first, const void *second)
{
	const struct mc_group *a = *(void *const *)first, *b = *(void *const *)second;

	return MC_COMPARE(b->value, a->value) ?: strcmp(a->key, b->key);
}

void mc_groups_sort(GPtrArray *groups)
{
	g_ptr_array_sort(groups, compare_groups);
}

/* Rows with the same ids have the same key, so it is spelled out only once for them. */
struct grouper {
	const struct mc_order *order;
	unsigned int keys;	    /* a bit for each */
	struct mc_stack_tree lists; /* numbers each list of ids */
	GPtrArray *by_list;
	GHashTable *by_key;
	GPtrArray *groups;
};

/* A frame's id, or else the node from which a label has to be worked out. */
static uint32_t code_id(const struct mc_row *row, uint32_t stack, uint32_t chosen)
{
	return chosen ? 2 * mc_node_frame_id(row->tags->profile, chosen) : 2 * stack + 1;
}

static uint32_t list_ids(struct grouper *grouper, const struct mc_row *row)
{
	const struct mc_profile *profile = row->tags->profile;
	struct mc_stack_tree *lists = &grouper->lists;
	uint32_t list = mc_stack_tree_child(lists, 0, row->tags->key->id);

	if (grouper->keys & ((2 << MC_KEY_MODULE) - 1))
		list = mc_stack_tree_child(lists, list, code_id(row, row->stack.node, row->caller));
	if (grouper->keys & 1 << MC_KEY_OWNER)
		list = mc_stack_tree_child(lists, list,
					   code_id(row, row->owner.node, row->owner_caller));
	if (!(grouper->keys & 1 << MC_KEY_ROUTE))
		return list;
	list = mc_stack_tree_child(lists, list, row->inside ? row->inside->id + 1 : 0);
	for (uint32_t node = row->stack.node; row->caller && node >= row->caller;
	     node = mc_node_parent(profile, node))
		list = mc_stack_tree_child(lists, list, mc_node_frame_id(profile, node));
	return list;
}

static struct mc_group *group_of(struct grouper *grouper, const struct mc_row *row)
{
	uint32_t list = list_ids(grouper, row);
	g_autofree char *key = NULL;
	struct mc_group *group;

	if (list >= grouper->by_list->len)
		g_ptr_array_set_size(grouper->by_list, grouper->lists.capacity);
	if (grouper->by_list->pdata[list])
		return grouper->by_list->pdata[list];
	key = key_of(row, grouper->order);
	group = g_hash_table_lookup(grouper->by_key, key);
	if (!group) {
		group = group_new(g_ptr_array_new(), grouper->order->metric);
		group->key = g_steal_pointer(&key);
		g_hash_table_insert(grouper->by_key, group->key, group);
		g_ptr_array_add(grouper->groups, group);
	}
	return grouper->by_list->pdata[list] = group;
}

GPtrArray *mc_group_rows(const GPtrArray *rows, const struct mc_order *order)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)mc_group_free);
	g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) by_list = g_ptr_array_new();
	struct grouper grouper = { order, .by_list = by_list, .by_key = by_key, .groups = groups };

	mc_stack_tree_init(&grouper.lists);
	for (unsigned int i = 0; i < order->key_count; i++)
		grouper.keys |= 1 << order->keys[i];
	mc_for_each_row(row, rows) {
		struct mc_group *group = group_of(&grouper, row);

		g_ptr_array_add(group->rows, row);
		add(group, row, row->metrics, row->own_ns, row->estimated);
	}
	mc_stack_tree_clear(&grouper.lists);
	mc_groups_sort(groups);
	return groups;
}

GPtrArray *mc_group_parts(struct mc_group *group, enum mc_key key, enum mc_metric metric)
{
	GPtrArray **parts = &group->parts[key];

	if (*parts && (*parts)->len && ((struct mc_group *)(*parts)->pdata[0])->metric != metric)
		g_clear_pointer(parts, g_ptr_array_unref);
	if (!*parts)
		*parts = mc_group_rows(group->rows, MC_ORDER(metric, key));
	return *parts;
}

const char *mc_group_route(struct mc_group *group, bool *only)
{
	const GPtrArray *routes = mc_group_parts(group, MC_KEY_ROUTE, group->metric);
	const struct mc_group *best = routes->pdata[0];

	mc_for_each(const struct mc_group, route, routes)
		if (route->value == best->value &&
		    mc_row_compare(route->heaviest, best->heaviest) < 0)
			best = route;
	*only = routes->len == 1;
	return mc_row_route(best->heaviest);
}

void mc_group_sizes(const struct mc_group *group, uint64_t calls[MEMCALLER_SIZE_BUCKETS])
{
	memset(calls, 0, MEMCALLER_SIZE_BUCKETS * sizeof(*calls));
	mc_for_each_row(row, group->rows) {
		struct mc_histogram sizes = mc_row_sizes(row->tags->profile, row);

		for (unsigned int i = 0; i < sizes.length; i++)
			calls[sizes.first + i] =
				mc_saturating_add(calls[sizes.first + i], sizes.counts[i]);
	}
}

uint64_t mc_group_size_limit(const struct mc_group *group)
{
	uint64_t limit = 0;

	mc_for_each_row(row, group->rows) {
		struct mc_histogram sizes = mc_row_sizes(row->tags->profile, row);

		limit = MAX(limit, mc_histogram_limit(&sizes));
	}
	return limit;
}

#define NEARLY_ALL 0.95

static GPtrArray *by_own_time(GPtrArray *groups)
{
	mc_for_each(struct mc_group, group, groups)
		group->value = group->own_ns;
	mc_groups_sort(groups);
	return groups;
}

GPtrArray *mc_rank_by_time(const struct mc_profile *profile, const struct mc_options *options)
{
	struct mc_order order = *MC_ORDER(MC_METRIC_TIME_NS, MC_KEY_FUNCTION);
	g_autoptr(GPtrArray) rows = g_ptr_array_sized_new(profile->rows->len);

	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		if (MC_RANKED_KINDS & MC_KIND_BIT(kind))
			g_ptr_array_extend(rows, profile->rows_of[kind], NULL, NULL);
	order.full_names = options->full_names;
	return by_own_time(mc_group_rows(rows, &order));
}

const GPtrArray *mc_ranked_parts(struct mc_group *function, enum mc_key key)
{
	return by_own_time(mc_group_parts(function, key, MC_METRIC_TIME_NS));
}

const char *mc_ranked_place(struct mc_group *function)
{
	const struct mc_group *line = mc_ranked_parts(function, MC_KEY_LINE)->pdata[0];
	const struct mc_frame *frame = mc_row_caller(line->heaviest);
	const char *place = mc_caller_place(line->heaviest, true);

	if (line->value >= NEARLY_ALL * function->value || !frame || !frame->line ||
	    mc_frame_is_libc(frame))
		return place;
	return mc_label("%s, ..", place);
}
