// SPDX-License-Identifier: MIT
/* --histogram: the sizes of a kind's calls, and of each leading caller's. */
#include "report/text/view.h"

#define LONGEST_BAR 30

static void add_range(struct mc_table *table, unsigned int bucket)
{
	uint64_t floor = mc_bucket_floor(bucket);

	mc_table_addf(table, MC_PLAIN, "  %s", mc_size(floor).text);
	if (bucket == MEMCALLER_SIZE_BUCKETS - 1)
		mc_table_add(table, MC_PLAIN, "and more");
	else if (floor > 1)
		mc_table_addf(table, MC_PLAIN, "to < %s", mc_size(2 * floor).text);
	else
		mc_table_add(table, MC_PLAIN, NULL);
}

static void write_histogram(const struct mc_view *view, const struct mc_group *group,
			    const char *title)
{
	g_autoptr(mc_table) table = mc_table_new("rlro");
	uint64_t sizes[MEMCALLER_SIZE_BUCKETS], tallest = 0;

	mc_group_sizes(group, sizes);
	for (unsigned int bucket = 0; bucket < MEMCALLER_SIZE_BUCKETS; bucket++)
		tallest = MAX(tallest, sizes[bucket]);
	for (unsigned int bucket = 0; bucket < MEMCALLER_SIZE_BUCKETS; bucket++) {
		uint64_t calls = sizes[bucket];
		g_autofree char *bar = NULL;

		if (!calls)
			continue;
		bar = g_strnfill((double)calls / tallest * (LONGEST_BAR - 1) + 1, '#');
		add_range(table, bucket);
		mc_table_add(table, MC_PLAIN,
			     mc_amount(MC_METRIC_CALLS, calls, group->estimated).text);
		mc_table_add(table, MC_DIM, bar);
	}
	mc_paragraph(&view->terminal, MC_PLAIN, "  ", "%s%s", title, tallest ? "" : ": no sizes");
	mc_table_print(table, &view->terminal);
}

static char *title_of(const struct mc_order *order, const struct mc_row *row)
{
	GString *title = g_string_new(NULL);

	for (unsigned int i = 0; i < order->key_count; i++) {
		const char *label = order->keys[i] == MC_KEY_LINE
					    ? mc_frame_label(mc_row_caller(row))
					    : mc_key_label(row, order->keys[i], false);

		g_string_append_printf(title, "%s%s", i ? " " : "", label);
	}
	return g_string_free(title, FALSE);
}

void mc_write_histograms(const struct mc_view *view, const struct mc_section *section)
{
	mc_write_headline(view, section, NULL);
	if (section->kind >= MEMCALLER_KIND_FAULT)
		return;
	if (section->groups->len > 1)
		write_histogram(view, section->all, "all calls");
	for (unsigned int i = 0; i < MIN(section->groups->len, view->entries); i++) {
		const struct mc_group *group = section->groups->pdata[i];
		g_autofree char *title = title_of(&section->order, group->heaviest);

		if (mc_view_lists(view, group->value, section->all->value))
			write_histogram(view, group, title);
	}
}
