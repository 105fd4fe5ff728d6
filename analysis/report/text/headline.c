// SPDX-License-Identifier: MIT
/* The line that opens each kind: its totals, and what a CPU profile would have called the cost. */
#include <string.h>

#include "report/text/view.h"

#define OPS_SHOWN 3
#define BRIEF_CALLERS 3

static const char *const titles[MEMCALLER_KIND_COUNT] = {
	"COPIES  ", "FILLS  ",	"HEAP  ",   "MAPPINGS  ",
	"I/O  ",    "FAULTS  ", "KERNEL  ", "ACCESSES  ",
};

static struct mc_number total(const struct mc_group *all, enum mc_metric metric)
{
	return mc_amount(metric, all->metrics[metric], all->estimated);
}

static void append_time(GString *text, const struct mc_group *all)
{
	if (all->metrics[MC_METRIC_TIME_NS])
		g_string_append_printf(text, ", about %s", total(all, MC_METRIC_TIME_NS).text);
}

static void append_traffic(GString *text, const struct mc_group *all, const char *noun)
{
	g_string_append(text, total(all, MC_METRIC_BYTES).text);
	if (all->metrics[MC_METRIC_BYTES_ERROR])
		g_string_append_printf(text, " (standard error %s)",
				       mc_bytes(all->metrics[MC_METRIC_BYTES_ERROR]).text);
	g_string_append_printf(text, " in %s %s%s", total(all, MC_METRIC_CALLS).text, noun,
			       mc_plural(all->metrics[MC_METRIC_CALLS]));
	if (all->metrics[MC_METRIC_FAILED])
		g_string_append_printf(text, " (%s failed)", total(all, MC_METRIC_FAILED).text);
	append_time(text, all);
}

static void append_longest(GString *text, const struct mc_section *section)
{
	const uint64_t *totals = section->all->metrics, longest = totals[MC_METRIC_MAX_NS];
	const struct mc_row *found = section->all->heaviest;

	if (!longest || totals[MC_METRIC_CALLS] <= 1)
		return;
	mc_for_each(const struct mc_group, group, section->groups)
		if (group->metrics[MC_METRIC_MAX_NS] == longest)
			mc_for_each_row(row, group->rows)
				found = mc_row_outweighs(row, found, MC_METRIC_MAX_NS) ? row
										       : found;
	g_string_append_printf(text, "; longest timed call %s%s, by %s", mc_duration(longest).text,
			       longest > totals[MC_METRIC_TIME_NS] ? " with its waiting" : "",
			       mc_caller_name(found, false));
}

static void append_ops(GString *text, struct mc_group *all, const char *noun)
{
	const GPtrArray *ops = mc_group_parts(all, MC_KEY_OP, MC_METRIC_CALLS);
	uint64_t calls = all->metrics[MC_METRIC_CALLS];

	g_string_append_printf(text, "%s %s%s (", mc_count(calls).text, noun, mc_plural(calls));
	for (unsigned int i = 0; i < MIN(ops->len, OPS_SHOWN); i++) {
		const struct mc_group *op = ops->pdata[i];

		g_string_append_printf(text, "%s%s %s", i ? ", " : "", mc_count(op->value).text,
				       op->heaviest->tags->op ?: "?");
	}
	g_string_append(text, ops->len > OPS_SHOWN ? ", ..)" : ")");
	append_time(text, all);
}

static void append_directness(GString *text, const struct mc_group *all)
{
	uint64_t direct = 0;

	mc_for_each_row(row, all->rows) {
		if (!row->stack.node)
			return;
		if (!mc_row_is_from_libc(row) && !row->inside)
			direct += row->metrics[MC_METRIC_CALLS];
	}
	if (direct < all->metrics[MC_METRIC_CALLS])
		g_string_append_printf(text, "; %s made directly by your code",
				       direct ? mc_count(direct).text : "none");
}

/* Sampling shares the faults out among stacks, and leaves their sum exact. */
static void append_faults(GString *text, const struct mc_view *view, const struct mc_group *all)
{
	bool part = all->estimated && (view->options->focus || view->options->ignore);
	uint64_t faults = all->metrics[MC_METRIC_CALLS];

	g_string_append_printf(
		text, "%s page fault%s touched %s", mc_amount(MC_METRIC_CALLS, faults, part).text,
		mc_plural(faults),
		mc_amount(MC_METRIC_BYTES, all->metrics[MC_METRIC_BYTES], part).text);
	append_time(text, all);
	g_string_append(text, "; the kernel zeroes new pages (perf's clear_page_*)");
}

static bool read_the_same(uint64_t a, uint64_t b)
{
	return !strcmp(mc_bytes(a).text, mc_bytes(b).text);
}

/* The rows add up every process's peak, and a filter may have left only some of them. */
static void append_peak_and_end(GString *text, const struct mc_heap_peak *peak,
				const struct mc_group *all)
{
	uint64_t rows = all->metrics[MC_METRIC_PEAK_BYTES];
	bool whole = rows == peak->sum, one_process = read_the_same(peak->largest, peak->sum);
	uint64_t most = one_process ? rows : MIN(rows, peak->at_once);
	bool exact = one_process || (whole && read_the_same(peak->largest, most));

	g_string_append_printf(text, "; %s%s at the peak", exact ? "" : "at most ",
			       mc_amount(MC_METRIC_PEAK_BYTES, most, all->estimated).text);
	if (whole && !exact)
		g_string_append_printf(
			text, " (%s in one process)",
			mc_amount(MC_METRIC_PEAK_BYTES, peak->largest, all->estimated).text);
	g_string_append_printf(text, ", %s at %s", total(all, MC_METRIC_LIVE_BYTES).text,
			       most < all->metrics[MC_METRIC_LIVE_BYTES] && most < rows
				       ? "the processes' ends, added up"
				       : "the end");
}

void mc_write_headline(const struct mc_view *view, const struct mc_section *section,
		       const char *remark)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct mc_group *all = section->all;

	switch (section->kind) {
	case MEMCALLER_KIND_HEAP:
		append_traffic(text, all, "allocation");
		append_peak_and_end(text, &view->profile->peak, all);
		break;
	case MEMCALLER_KIND_MAP:
		append_ops(text, all, "call");
		append_directness(text, all);
		break;
	case MEMCALLER_KIND_IO:
		append_traffic(text, all, "system call");
		g_string_append(text, "; the kernel copies these bytes (perf's copy_user_*)");
		break;
	case MEMCALLER_KIND_FAULT:
		append_faults(text, view, all);
		break;
	case MEMCALLER_KIND_KERNEL:
	case MEMCALLER_KIND_ACCESS:
		append_ops(text, all, "sample");
		break;
	default:
		append_traffic(text, all, "call");
		append_longest(text, section);
	}
	if (remark)
		g_string_append_printf(text, "; %s", remark);
	mc_view_gap(view);
	mc_paragraph(&view->terminal, MC_BOLD, titles[section->kind], "%s", text->str);
}

void mc_write_brief(const struct mc_view *view, const struct mc_section *section)
{
	const char *title = titles[section->kind];
	enum mc_metric metric = section->order.metric;
	const GPtrArray *callers = section->groups;
	bool by_op = section->order.key_count > 1;
	g_autoptr(GString) text =
		g_string_new(mc_amount(metric, section->all->value, !view->profile->exact).text);

	if (mc_metrics[metric].unit != MC_UNIT_BYTES)
		g_string_append_printf(text, " %s",
				       section->kind == MEMCALLER_KIND_FAULT
					       ? "faults"
					       : mc_metrics[metric].title);
	else if (section->kind == MEMCALLER_KIND_IO)
		g_string_append(text, " (copy_user_*)");
	for (unsigned int i = 0; i < MIN(callers->len, BRIEF_CALLERS); i++) {
		const struct mc_group *caller = callers->pdata[i];
		g_autofree char *item = g_strdup_printf(
			"%s %s%s%s %.0f%%", i ? "," : ":", mc_caller_name(caller->heaviest, false),
			by_op ? " " : "", by_op ? caller->heaviest->tags->op ?: "?" : "",
			100.0 * caller->value / MAX(section->all->value, 1));

		if (i && (!mc_view_lists(view, caller->value, section->all->value) ||
			  strlen(title) + text->len + strlen(item) > (view->terminal.width ?: 100)))
			break;
		g_string_append(text, item);
	}
	mc_paragraph(&view->terminal, MC_BOLD, title, "%s", text->str);
}
