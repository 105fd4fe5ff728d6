// SPDX-License-Identifier: MIT
#include "report/report.h"
#include "report/text/view.h"

#define USUAL_ENTRIES 10
#define CALLERS_OF_STACK 3

static struct mc_number amount(const struct mc_diff *diff, const struct mc_change *change,
			       uint64_t value)
{
	return mc_amount(diff->metric, value, change->estimated);
}

static const char *sign_of(const struct mc_change *change)
{
	return change->values[MC_NEW] > change->values[MC_OLD] ? "+" : "-";
}

static char *percent_of(const struct mc_change *change)
{
	if (!change->values[MC_OLD])
		return g_strdup("");
	return g_strconcat(sign_of(change),
			   mc_percent(mc_change_size(change), change->values[MC_OLD]).text, NULL);
}

/* The nearest callers in the stack that changed most. */
static char *context_of(const struct mc_diff *diff, const struct mc_change *caller)
{
	const struct mc_change *stack = mc_change_parts(diff, caller)->pdata[0];
	const struct mc_stack_node *nodes = diff->stacks.nodes;
	GString *text = g_string_new(NULL);
	uint32_t node = stack->stack;

	while (node && g_quark_to_string(nodes[node].frame) != caller->name)
		node = nodes[node].parent;
	for (int i = 0; (node = nodes[node].parent) && i < CALLERS_OF_STACK; i++)
		g_string_append_printf(text, "%s%s", i ? " < " : "from ",
				       g_quark_to_string(nodes[node].frame));
	return g_string_free(text, FALSE);
}

static void add_caller(struct mc_table *table, const struct mc_diff *diff,
		       const struct mc_change *caller)
{
	enum mc_style style = *sign_of(caller) == '+' ? MC_BAD : MC_GOOD;
	g_autofree char *percent = percent_of(caller), *context = context_of(diff, caller);
	const struct mc_frame *frame = mc_row_caller(caller->row);

	mc_table_add(table, MC_BAD, caller->fails ? "FAIL" : NULL);
	mc_table_add(table, style, mc_change_status(caller));
	mc_table_addf(table, style, "%s%s", sign_of(caller),
		      amount(diff, caller, mc_change_size(caller)).text);
	mc_table_add(table, MC_PLAIN, percent);
	mc_table_addf(table, MC_PLAIN, "to %s", amount(diff, caller, caller->values[MC_NEW]).text);
	mc_table_add(table, MC_NAME, caller->name);
	mc_table_add(table, MC_PLAIN, frame ? mc_frame_place(frame, !caller->several_lines) : NULL);
	mc_table_add(table, MC_DIM, context);
}

static void write_kind(const struct mc_terminal *terminal, const struct mc_diff *diff,
		       const struct mc_change *kind, unsigned int entries)
{
	g_autoptr(mc_table) table = mc_table_new("llrrleeo");
	g_autofree char *percent = percent_of(kind), *title = g_strconcat(kind->name, "  ", NULL);
	const GPtrArray *callers = mc_change_parts(diff, kind);
	unsigned int changed = 0, shown = 0;

	if (mc_change_size(kind))
		mc_paragraph(terminal, MC_BOLD, title, "%s from %s to %s%s%s%s",
			     mc_change_status(kind), amount(diff, kind, kind->values[MC_OLD]).text,
			     amount(diff, kind, kind->values[MC_NEW]).text, *percent ? ", " : "",
			     percent, kind->fails ? ": FAIL" : "");
	else
		mc_paragraph(terminal, MC_BOLD, title, "unchanged at %s",
			     amount(diff, kind, kind->values[MC_NEW]).text);
	mc_for_each(const struct mc_change, caller, callers)
		if (mc_change_size(caller) && (++changed <= entries || caller->fails)) {
			add_caller(table, diff, caller);
			shown++;
		}
	mc_table_print(table, terminal);
	if (changed > shown)
		mc_paragraph(terminal, MC_PLAIN, "  ", "and %s more (--top 0 shows all)",
			     mc_count(changed - shown).text);
}

void mc_diff_write_text(const struct mc_diff *diff, const struct mc_options *options, FILE *out)
{
	struct mc_terminal terminal = mc_terminal_for(out, options->width, options->color);
	const GPtrArray *kinds = mc_change_parts(diff, diff->kinds);
	unsigned int entries = options->top < 0 ? USUAL_ENTRIES : options->top ?: INT_MAX;

	mc_paragraph(&terminal, MC_BOLD, "memcaller: ", "%s, from %s to %s",
		     mc_metrics[diff->metric].title, diff->paths[MC_OLD], diff->paths[MC_NEW]);
	fputc('\n', out);
	mc_for_each(const struct mc_change, kind, kinds)
		write_kind(&terminal, diff, kind, entries);
	if (!kinds->len)
		mc_paragraph(&terminal, MC_PLAIN, "",
			     "Neither trace has calls that match the options.");
	if (diff->warnings.count || diff->gate.percent >= 0)
		fputc('\n', out);
	for (unsigned int i = 0; i < diff->warnings.count; i++)
		mc_paragraph(&terminal, MC_NOTE, "Warning: ", "%s", diff->warnings.items[i].text);
	if (diff->gate.percent >= 0)
		mc_paragraph(&terminal, diff->fails ? MC_BAD : MC_GOOD,
			     diff->fails ? "FAILED: " : "Passed: ",
			     "%s grew by more than both %g%% and %s.",
			     diff->fails ? "what is marked" : "no caller or total",
			     diff->gate.percent,
			     mc_amount(diff->metric, diff->gate.floor, false).text);
}
