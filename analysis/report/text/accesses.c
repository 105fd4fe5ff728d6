// SPDX-License-Identifier: MIT
/* Memory accesses in the columns of perf mem report, with owners where it has addresses. */
#include "common/names.h"
#include "report/text/view.h"

static const struct column {
	const char *title;
	const char *layout;
} columns[MC_KEY_COUNT] = {
	[MC_KEY_LINE] = { "symbol", "ee" },    [MC_KEY_FUNCTION] = { "symbol", "ee" },
	[MC_KEY_FILE] = { "file", "e" },       [MC_KEY_MODULE] = { "object", "o" },
	[MC_KEY_THREAD] = { "thread", "e" },   [MC_KEY_PROCESS] = { "process", "e" },
	[MC_KEY_COMMAND] = { "command", "e" }, [MC_KEY_HOST] = { "host", "e" },
	[MC_KEY_SCOPE] = { "scope", "e" },     [MC_KEY_KIND] = { "kind", "l" },
	[MC_KEY_OP] = { "op", "l" },	       [MC_KEY_OWNER] = { "data symbol", "e" },
	[MC_KEY_LEVEL] = { "level", "l" },     [MC_KEY_SNOOP] = { "snoop", "o" },
	[MC_KEY_TLB] = { "TLB", "o" },	       [MC_KEY_LOCKED] = { "lock", "o" },
};

/* An event that isn't a hardware one has no latency, level or the like to show. */
static bool tells_something(const struct mc_section *section, enum mc_key key)
{
	mc_for_each(const struct mc_group, group, section->groups) {
		const char *label = mc_key_label(group->heaviest, key, false);

		if (key == MC_KEY_OP ? g_strcmp0(label, "access") != 0 : *label != '\0')
			return true;
	}
	return false;
}

static struct mc_table *new_table(const struct mc_order *order, bool weighed)
{
	g_autoptr(GString) layout = g_string_new("rrr");
	struct mc_table *table;

	for (unsigned int i = 0; i < order->key_count; i++)
		g_string_append(layout, columns[order->keys[i]].layout ?: "e");
	table = mc_table_new(layout->str);
	mc_table_add(table, MC_DIM, "overhead");
	mc_table_add(table, MC_DIM, "samples");
	mc_table_add(table, MC_DIM, weighed ? "latency" : NULL);
	for (unsigned int i = 0; i < order->key_count; i++) {
		mc_table_add(table, MC_DIM, columns[order->keys[i]].title);
		if (order->keys[i] <= MC_KEY_FUNCTION)
			mc_table_add(table, MC_DIM, NULL);
	}
	return table;
}

static void add_cell(struct mc_table *table, const struct mc_view *view, const struct mc_row *row,
		     enum mc_key key)
{
	const char *label = mc_key_label(row, key, view->options->full_names);

	if (key <= MC_KEY_FUNCTION)
		mc_add_caller(table, view, row, key == MC_KEY_LINE);
	else if (key == MC_KEY_OWNER && row->owner.node)
		mc_table_addf(table, MC_NAME, "from %s", label);
	else if (key == MC_KEY_LOCKED)
		mc_table_add(table, MC_PLAIN, row->tags->locked ? "yes" : "no");
	else if (key == MC_KEY_MODULE)
		mc_table_add(table, MC_PLAIN, mc_file_name(label));
	else
		mc_table_add(table, MC_PLAIN, *label ? label : "-");
}

void mc_write_accesses(const struct mc_view *view, const struct mc_section *section)
{
	bool weighed = section->all->metrics[MC_METRIC_WEIGHT];
	g_autoptr(mc_table) table = NULL;
	struct mc_order shown = { 0 };
	unsigned int listed = 0;
	uint64_t rest = section->all->value;

	for (unsigned int i = 0; i < section->order.key_count; i++)
		if (weighed || tells_something(section, section->order.keys[i]))
			shown.keys[shown.key_count++] = section->order.keys[i];
	table = new_table(&shown, weighed);
	for (; listed < MIN(section->groups->len, view->entries); listed++) {
		const struct mc_group *group = section->groups->pdata[listed];
		uint64_t samples = group->metrics[MC_METRIC_CALLS];
		uint64_t latency = group->metrics[MC_METRIC_WEIGHT] / MAX(samples, 1);

		/* Samples of bare addresses may each be a tiny share, and stores may weigh 0. */
		if (view->options->percent_limit > 0 &&
		    !mc_view_lists(view, group->value, section->all->value))
			break;
		mc_table_add(table, MC_BOLD, mc_percent(group->value, section->all->value).text);
		mc_table_add(table, MC_PLAIN, mc_count(samples).text);
		mc_table_add(table, MC_PLAIN, weighed ? mc_count(latency).text : NULL);
		for (unsigned int i = 0; i < shown.key_count; i++)
			add_cell(table, view, group->heaviest, shown.keys[i]);
		rest -= MIN(rest, group->value);
	}
	mc_write_headline(view, section, weighed ? "latency is the mean, in cycles" : NULL);
	mc_table_print(table, &view->terminal);
	if (listed < section->groups->len && !view->compact)
		mc_paragraph(&view->terminal, MC_DIM, "  ", "%s more, with %s; --top 0 lists all",
			     mc_count(section->groups->len - listed).text,
			     mc_percent(rest, section->all->value).text);
}
