// SPDX-License-Identifier: MIT
/* The opening lines: all kinds together, by time, with nested costs counted once. */
#include "report/text/view.h"

#define CALLERS_SHOWN 3
#define PARTS_SHOWN 3
#define SMALLEST_PART 0.02

static char *describe_parts(struct mc_group *caller)
{
	const GPtrArray *parts = mc_ranked_parts(caller, MC_KEY_OP);
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < MIN(parts->len, PARTS_SHOWN); i++) {
		const struct mc_group *part = parts->pdata[i];
		const char *name = part->heaviest->tags->op ?: "?";

		if (part->value < SMALLEST_PART * caller->value)
			break;
		if (part->heaviest->kind == MEMCALLER_KIND_FAULT)
			name = g_strcmp0(name, "major") ? "faults" : "major faults";
		g_string_append_printf(text, "%s%s %s", i ? ", " : "", name,
				       mc_duration(part->value).text);
	}
	return g_string_free(text, FALSE);
}

static uint64_t write_kinds(const struct mc_view *view, const struct mc_section *sections,
			    unsigned int count)
{
	static const char *const nouns[MEMCALLER_KIND_KERNEL] = { "copies",   "fills", "heap",
								  "mappings", "I/O",   "faults" };
	g_autoptr(GString) text = g_string_new(NULL);
	uint64_t whole = 0;

	for (unsigned int i = 0; i < count; i++)
		if (MC_RANKED_KINDS & MC_KIND_BIT(sections[i].kind))
			whole = mc_saturating_add(whole, sections[i].all->own_ns);
	if (!whole)
		return 0;
	for (unsigned int i = 0; i < count; i++) {
		double percent = 100.0 * sections[i].all->own_ns / whole;

		if (MC_RANKED_KINDS & MC_KIND_BIT(sections[i].kind) && percent > 0.5)
			g_string_append_printf(text, "%s%s %.0f%%", text->len ? ", " : "",
					       nouns[sections[i].kind], percent);
	}
	mc_view_gap(view);
	mc_paragraph(&view->terminal, MC_BOLD, "TIME  ", "about %s in all: %s",
		     mc_duration(whole).text, text->str);
	return whole;
}

void mc_write_overview(const struct mc_view *view, const struct mc_section *sections,
		       unsigned int count, const GPtrArray *callers)
{
	g_autoptr(mc_table) table = mc_table_new("rreeo");
	uint64_t whole = write_kinds(view, sections, count);

	for (unsigned int i = 0; whole && i < MIN(callers->len, CALLERS_SHOWN); i++) {
		struct mc_group *caller = callers->pdata[i];
		g_autofree char *parts = describe_parts(caller);

		if (!mc_view_lists(view, caller->value, whole))
			break;
		mc_table_add(table, MC_BOLD, mc_percent(caller->value, whole).text);
		mc_table_add(table, MC_PLAIN, mc_duration(caller->value).text);
		mc_table_add(table, MC_NAME,
			     mc_caller_name(caller->heaviest, view->options->full_names));
		mc_table_add(table, MC_PLAIN, mc_ranked_place(caller));
		mc_table_add(table, MC_PLAIN, parts);
	}
	mc_table_print(table, &view->terminal);
}
