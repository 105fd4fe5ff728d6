// SPDX-License-Identifier: MIT
#include "explain/groups.h"

#include <string.h>

#include "explain/labels.h"
#include "common/hash.h"
#include "common/names.h"

/* The other spellings are perf's and pprof's. */
static const char *const key_names[MC_KEY_COUNT][5] = {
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
	for (enum mc_key key = 0; key < MC_KEY_COUNT; key++) {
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

	for (enum mc_key key = 0; key < MC_KEY_COUNT; key++)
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

char *mc_key_label(const struct mc_row *row, enum mc_key key, bool full_names)
{
	const struct mc_frame *caller = mc_row_caller(row);
	const char *path = caller && caller->module ? caller->module->path : NULL;

	switch (key) {
	case MC_KEY_LINE:
	case MC_KEY_FUNCTION:
		return mc_caller_name(row, full_names);
	case MC_KEY_FILE:
		if (caller && caller->file)
			return g_strdup(caller->file);
		return g_strdup_printf("(no source: %s)", path ? mc_file_name(path) : "no module");
	case MC_KEY_MODULE:
		return g_strdup(path ?: "(no module)");
	case MC_KEY_THREAD:
		return thread_label(row->thread);
	case MC_KEY_PROCESS:
		if (!row->process)
			return g_strdup("(several processes)");
		return g_strdup_printf("%d:%s", row->process->pid, command_of(row->process));
	case MC_KEY_COMMAND:
		return g_strdup(command_of(row->process));
	case MC_KEY_HOST:
		return g_strdup(row->host ?: "(unknown host)");
	case MC_KEY_SCOPE:
		return g_strdup(row->scope ?: "(no scope)");
	case MC_KEY_KIND:
		return g_strdup(memcaller_kind_name(row->kind));
	case MC_KEY_OP:
		return g_strdup(row->op ?: "?");
	case MC_KEY_OWNER:
		return mc_row_owner(row) ? mc_frame_label(mc_row_owner(row))
					 : g_strdup(row->data_symbol ?: "");
	case MC_KEY_LEVEL:
		return g_strdup(row->level ?: "");
	case MC_KEY_SNOOP:
		return g_strdup(row->snoop ?: "");
	case MC_KEY_TLB:
		return g_strdup(row->tlb ?: "");
	default:
		return g_strdup(row->locked ? "locked" : "");
	}
}

/* Labels, and whatever else tells apart things that are labelled alike. */
static char *key_of(const struct mc_row *row, const struct mc_order *order)
{
	/* The runtime's own work is told apart by its label alone. */
	const struct mc_frame *caller = row->blame < 0 ? NULL : mc_row_caller(row);
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < order->key_count; i++) {
		enum mc_key key = order->keys[i];
		g_autofree char *label = mc_key_label(row, key, order->full_names);

		g_string_append_printf(text, "%s\n", label);
		if (key <= MC_KEY_FUNCTION && caller && caller->module)
			g_string_append_printf(text, "%s\n", caller->module->path ?: "");
		if (key == MC_KEY_LINE && caller)
			g_string_append_printf(text, "%s:%u\n", caller->file ?: "", caller->line);
		if ((key == MC_KEY_THREAD || key == MC_KEY_PROCESS) && row->host)
			g_string_append_printf(text, "%s\n", row->host);
	}
	return g_string_free(text, FALSE);
}

static struct mc_group *group_new(char *key)
{
	struct mc_group *group = g_new0(struct mc_group, 1);

	group->key = key;
	group->rows = g_ptr_array_new();
	return group;
}

void mc_group_free(struct mc_group *group)
{
	g_ptr_array_unref(group->rows);
	g_free(group->key);
	g_free(group);
}

static void group_add(struct mc_group *group, struct mc_row *row, enum mc_metric metric)
{
	if (!group->heaviest || row->metrics[metric] > group->heaviest->metrics[metric])
		group->heaviest = row;
	g_ptr_array_add(group->rows, row);
	mc_metrics_add(group->metrics, row->metrics);
	group->value = group->metrics[metric];
	group->own_ns = mc_saturating_add(group->own_ns, row->own_ns);
	group->estimated |= row->estimated;
}

struct mc_group *mc_group_all(const GPtrArray *rows, enum mc_metric metric)
{
	struct mc_group *group = group_new(NULL);

	for (unsigned int i = 0; i < rows->len; i++)
		group_add(group, rows->pdata[i], metric);
	return group;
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

/* Pointers that decide a row's key, so that it is spelled out only once for rows that are alike. */
struct likeness {
	const void *caller;
	const void *owner;
	const void *op;
	uintptr_t kind;
};

static struct likeness likeness_of(const struct mc_row *row, const struct mc_order *order)
{
	struct likeness likeness = { .kind = row->kind };

	for (unsigned int i = 0; i < order->key_count; i++) {
		if (order->keys[i] <= MC_KEY_MODULE && row->blame >= 0)
			likeness.caller = mc_row_caller(row);
		else if (order->keys[i] == MC_KEY_OWNER && mc_row_owner(row))
			likeness.owner = mc_row_owner(row);
		else if (order->keys[i] == MC_KEY_OP)
			likeness.op = row->op;
		else if (order->keys[i] != MC_KEY_KIND)
			return (struct likeness){ .caller = row };
	}
	return likeness;
}

static guint hash_likeness(const void *key)
{
	const struct likeness *likeness = key;

	return mc_hash_pointer(
		mc_hash_pointer(mc_hash_pointer(likeness->kind, likeness->caller), likeness->owner),
		likeness->op);
}

static gboolean same_likeness(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct likeness));
}

/* Takes the key. */
static struct mc_group *group_with(GHashTable *by_key, GPtrArray *groups, char *key)
{
	struct mc_group *group = g_hash_table_lookup(by_key, key);

	if (group) {
		g_free(key);
		return group;
	}
	group = group_new(key);
	g_hash_table_insert(by_key, key, group);
	g_ptr_array_add(groups, group);
	return group;
}

GPtrArray *mc_group_rows(const GPtrArray *rows, const struct mc_order *order)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) alike =
		g_hash_table_new_full(hash_likeness, same_likeness, g_free, NULL);
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)mc_group_free);

	for (unsigned int i = 0; i < rows->len; i++) {
		struct likeness likeness = likeness_of(rows->pdata[i], order);
		struct mc_group *group = g_hash_table_lookup(alike, &likeness);

		if (!group) {
			group = group_with(by_key, groups, key_of(rows->pdata[i], order));
			g_hash_table_insert(alike, g_memdup2(&likeness, sizeof(likeness)), group);
		}
		group_add(group, rows->pdata[i], order->metric);
	}
	mc_groups_sort(groups);
	return groups;
}

char *mc_group_route(const struct mc_group *group, enum mc_metric metric, bool *only)
{
	g_autoptr(GHashTable) sums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree char *best = g_strdup("");
	uint64_t most = 0;

	for (unsigned int i = 0; i < group->rows->len; i++) {
		const struct mc_row *row = group->rows->pdata[i];
		g_autofree char *route = mc_row_route(row);
		uint64_t *sum = g_hash_table_lookup(sums, route);

		if (!sum) {
			sum = g_new0(uint64_t, 1);
			g_hash_table_insert(sums, g_strdup(route), sum);
		}
		*sum = mc_metric_combine(metric, *sum, row->metrics[metric]);
		if (!i || *sum > most) {
			most = *sum;
			g_free(best);
			best = g_steal_pointer(&route);
		}
	}
	*only = g_hash_table_size(sums) == 1;
	return g_steal_pointer(&best);
}

struct mc_histogram mc_group_sizes(const struct mc_group *group)
{
	struct mc_histogram sizes = { 0 };

	for (unsigned int i = 0; i < group->rows->len; i++)
		mc_histogram_merge(&sizes, &((const struct mc_row *)group->rows->pdata[i])->sizes);
	return sizes;
}
