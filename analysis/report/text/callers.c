// SPDX-License-Identifier: MIT
/* The usual view of a kind: a line for each caller, or for whatever --sort names. */
#include <string.h>

#include "report/text/view.h"

/* A narrower terminal has no room for each line's time and route. */
#define WIDE 100
#define MOSTLY 0.9
#define LARGE_SHARE 0.3

static bool is_wide(const struct mc_view *view)
{
	return !view->terminal.width || view->terminal.width >= WIDE;
}

static bool names_callers(const struct mc_order *order)
{
	for (unsigned int i = 0; i < order->key_count; i++)
		if (order->keys[i] <= MC_KEY_FUNCTION)
			return true;
	return false;
}

static struct mc_table *new_table(const struct mc_order *order)
{
	g_autoptr(GString) layout = g_string_new("rr");

	g_string_append_c(layout, order->metric == MC_METRIC_BYTES ? 'r' : 'd');
	g_string_append_c(layout, order->metric == MC_METRIC_CALLS ? 'r' : 'd');
	g_string_append_c(layout, 'd');
	for (unsigned int i = 0; i < order->key_count; i++)
		g_string_append(layout, order->keys[i] <= MC_KEY_FUNCTION ? "ee" : "e");
	return mc_table_new(g_string_append(layout, "eo")->str);
}

static void add_calls(struct mc_table *table, const struct mc_section *section,
		      const struct mc_group *group)
{
	uint64_t calls = group->metrics[MC_METRIC_CALLS], bytes = group->metrics[MC_METRIC_BYTES];
	uint64_t done = calls - MIN(calls, group->metrics[MC_METRIC_FAILED]);
	struct mc_number count = mc_amount(MC_METRIC_CALLS, calls, group->estimated);
	bool sized = mc_metrics[MC_METRIC_BYTES].kinds & MC_KIND_BIT(section->kind);
	bool totalled = sized && (section->kind != MEMCALLER_KIND_MAP ||
				  section->order.metric == MC_METRIC_BYTES);

	mc_table_add(table, MC_PLAIN,
		     totalled ? mc_amount(MC_METRIC_BYTES, bytes, group->estimated).text : NULL);
	if (!sized || section->kind == MEMCALLER_KIND_FAULT)
		mc_table_add(table, MC_PLAIN, count.text);
	else
		mc_table_addf(table, MC_PLAIN, "%s x %-7s", count.text,
			      mc_size(done ? bytes / done : 0).text);
}

static void add_numbers(struct mc_table *table, const struct mc_view *view,
			const struct mc_section *section, const struct mc_group *group)
{
	enum mc_metric metric = section->order.metric;
	bool has_column = metric == MC_METRIC_CALLS || metric == MC_METRIC_BYTES;
	bool timed = section->all->metrics[MC_METRIC_TIME_NS] && has_column && is_wide(view);

	mc_table_add(table, MC_BOLD,
		     mc_adds_up(metric) ? mc_percent(group->value, section->all->value).text
					: NULL);
	mc_table_add(table, MC_BOLD,
		     has_column ? NULL : mc_amount(metric, group->value, group->estimated).text);
	add_calls(table, section, group);
	mc_table_add(table, MC_PLAIN,
		     timed ? mc_duration(group->metrics[MC_METRIC_TIME_NS]).text : NULL);
}

/* Leaves out what the toucher's own columns already say. */
static const char *describe_owner(const struct mc_row *row)
{
	const struct mc_frame *owner = mc_row_owner(row), *toucher = mc_row_caller(row);

	if (!owner || !toucher || owner->module != toucher->module || owner->file != toucher->file)
		return mc_key_label(row, MC_KEY_OWNER, false);
	if (owner == toucher || (owner->function && owner->function == toucher->function &&
				 owner->line == toucher->line))
		return "same";
	return owner->line ? mc_label("%s:%u", mc_frame_name(owner, false), owner->line)
			   : mc_frame_name(owner, false);
}

/* Who allocated most of the memory that a caller touched. */
static void add_owner(struct mc_table *table, struct mc_group *group)
{
	const struct mc_group *most =
		mc_group_parts(group, MC_KEY_OWNER, MC_METRIC_CALLS)->pdata[0];
	const char *owner = describe_owner(most->heaviest);

	if (*owner)
		mc_table_addf(table, MC_PLAIN, "owner: %s%s", owner,
			      most->value < MOSTLY * group->metrics[MC_METRIC_CALLS] ? ", .." : "");
	else
		mc_table_add(table, MC_PLAIN, NULL);
}

static void add_labels(struct mc_table *table, const struct mc_view *view,
		       const struct mc_order *order, const struct mc_row *row)
{
	for (unsigned int i = 0; i < order->key_count; i++) {
		enum mc_key key = order->keys[i];
		const char *label = mc_key_label(row, key, view->options->full_names);

		if (key <= MC_KEY_FUNCTION)
			mc_add_caller(table, view, row, key == MC_KEY_LINE);
		else
			mc_table_add(table, i ? MC_PLAIN : MC_NAME, *label ? label : "(none)");
	}
}

/* NULL if it would only repeat the op. */
static const char *describe_route(const struct mc_section *section, struct mc_group *group,
				  bool *only)
{
	const char *route = mc_group_route(group, only);

	/* A mapping's op has a column of its own. */
	if (section->kind == MEMCALLER_KIND_MAP &&
	    section->order.keys[section->order.key_count - 1] == MC_KEY_OP)
		route = mc_label("%.*s", (int)((g_strrstr(route, " > ") ?: route) - route), route);
	return *route ? route : NULL;
}

/* The route that all the listed callers share, or NULL. */
static const char *common_route(const struct mc_section *section, unsigned int listed)
{
	const char *common = NULL;

	for (unsigned int i = 0; i < listed; i++) {
		bool only;
		const char *route = describe_route(section, section->groups->pdata[i], &only);

		if (!route || !only || (common && route != common))
			return NULL;
		common = route;
	}
	return common;
}

static unsigned int count_listed(const struct mc_view *view, const struct mc_section *section)
{
	unsigned int listed = 0;

	for (; listed < MIN(section->groups->len, view->entries); listed++) {
		const struct mc_group *group = section->groups->pdata[listed];

		if (!mc_view_lists(view, group->value,
				   mc_adds_up(section->order.metric) ? section->all->value : 0))
			break;
	}
	return listed;
}

/* Mappings are ranked by calls, but a few can have most of the time or bytes. Lists them next. */
static unsigned int list_largest(const struct mc_section *section, unsigned int listed,
				 enum mc_metric metric)
{
	struct mc_group **groups = (struct mc_group **)section->groups->pdata;

	for (unsigned int i = listed; i < section->groups->len; i++) {
		struct mc_group *group = groups[i];

		if (group->metrics[metric] > LARGE_SHARE * section->all->metrics[metric]) {
			groups[i] = groups[listed];
			groups[listed++] = group;
		}
	}
	return listed;
}

/* Returns true if that leaves no need for a route on each line. */
static bool write_head(const struct mc_view *view, const struct mc_section *section,
		       unsigned int listed)
{
	enum mc_metric metric = section->order.metric;
	bool routes = names_callers(&section->order) && listed, only;
	const char *route = routes && listed > 1 ? common_route(section, listed) : NULL;
	g_autoptr(GString) remark = g_string_new(NULL);

	if (metric != MC_METRIC_CALLS && metric != MC_METRIC_BYTES)
		g_string_append_printf(remark, "; ranked by %s", mc_metrics[metric].title);
	if (route) {
		g_string_append_printf(remark, "; %s via %s",
				       listed == section->groups->len ? "all" : "these", route);
	} else if (routes && !is_wide(view)) {
		route = describe_route(section, section->groups->pdata[0], &only);
		if (route && (section->kind == MEMCALLER_KIND_MAP ||
			      (section->kind < MEMCALLER_KIND_FAULT && strchr(route, '>'))))
			g_string_append_printf(remark, "; the first via %s", route);
		routes = false;
	}
	mc_write_headline(view, section, remark->len ? remark->str + 2 : NULL);
	return route || !routes;
}

static void write_remainder(const struct mc_view *view, const struct mc_section *section,
			    struct mc_table *table, unsigned int listed)
{
	unsigned int others = section->groups->len - listed;
	uint64_t rest = 0;

	for (unsigned int i = listed; i < section->groups->len; i++)
		rest += ((const struct mc_group *)section->groups->pdata[i])->value;
	if (view->compact || !rest || !mc_view_lists(view, rest, section->all->value) ||
	    !mc_adds_up(section->order.metric))
		return;
	mc_table_add(table, MC_DIM, mc_percent(rest, section->all->value).text);
	for (int i = 0; i < 4; i++)
		mc_table_add(table, MC_PLAIN, NULL);
	mc_table_addf(table, MC_DIM, "%s other%s", mc_count(others).text, mc_plural(others));
	mc_table_end_line(table);
}

void mc_write_callers(const struct mc_view *view, const struct mc_section *section)
{
	g_autoptr(mc_table) table = new_table(&section->order);
	unsigned int listed = count_listed(view, section);
	const struct mc_options *options = view->options;
	bool routes_told;

	if (section->kind == MEMCALLER_KIND_MAP && !view->compact && !options->sort &&
	    options->metric < 0 && options->top < 0 && options->percent_limit < 0)
		listed = list_largest(section, list_largest(section, listed, MC_METRIC_TIME_NS),
				      MC_METRIC_BYTES);
	routes_told = write_head(view, section, listed);
	for (unsigned int i = 0; i < listed; i++) {
		struct mc_group *group = section->groups->pdata[i];
		bool only;
		const char *route = routes_told ? NULL : describe_route(section, group, &only);

		add_numbers(table, view, section, group);
		add_labels(table, view, &section->order, group->heaviest);
		if (section->kind == MEMCALLER_KIND_FAULT && names_callers(&section->order))
			add_owner(table, group);
		else
			mc_table_add(table, MC_PLAIN, NULL);
		if (route)
			mc_table_addf(table, MC_DIM, "via %s%s", route, only ? "" : ", ..");
		mc_table_end_line(table);
	}
	write_remainder(view, section, table, listed);
	mc_table_print(table, &view->terminal);
	if (section->kind == MEMCALLER_KIND_MAP)
		mc_groups_sort(section->groups);
}
