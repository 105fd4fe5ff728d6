// SPDX-License-Identifier: MIT
/* What a report covers, and how far to trust it. */
#include "common/names.h"
#include "report/text/view.h"

#define LONGEST_COMMAND 60
#define USUAL_KINDS (MC_KIND_BIT(MEMCALLER_KIND_KERNEL) - 1)

void mc_view_survey(struct mc_view *view)
{
	uint64_t calls = 0, unnamed = 0;

	mc_for_each_row(row, view->profile->rows) {
		view->any_estimated |= row->estimated;
		calls += row->metrics[MC_METRIC_CALLS];
		if (row->caller && !mc_row_frame(row, row->caller)->function)
			unnamed += row->metrics[MC_METRIC_CALLS];
	}
	view->lacks_names = unnamed > calls / 10;
}

void mc_write_subject(const struct mc_view *view)
{
	const struct mc_profile *profile = view->profile;
	const struct mc_process *first =
		profile->processes->len ? profile->processes->pdata[0] : NULL;
	g_autofree char *command = mc_printable(profile->command
							?: first && first->path ? first->path
										: "");
	g_autoptr(GString) text = g_string_new(NULL);
	size_t room = view->terminal.width ? view->terminal.width / 2 : LONGEST_COMMAND;
	g_autofree char *shown = mc_elide(command, room);
	struct mc_terminal verbatim = view->terminal;
	unsigned int processes = 0;

	if (profile->end_ns > profile->begin_ns)
		g_string_append_printf(text, ", %s",
				       mc_duration(profile->end_ns - profile->begin_ns).text);
	mc_for_each(const struct mc_process, process, profile->processes)
		processes += process->pid != 0;
	if (processes > 1)
		g_string_append_printf(text, ", %s processes", mc_count(processes).text);
	if (!profile->complete)
		g_string_append(text, ", INCOMPLETE (see below)");
	verbatim.reword = NULL; /* The command's flags are its own. */
	mc_paragraph(&verbatim, MC_BOLD, "memcaller: ", "%s%s", *shown ? shown : "report",
		     text->str);
	if (profile->span_note)
		mc_paragraph(&view->terminal, MC_NOTE, "", "%s", profile->span_note);
}

static void write_warnings(const struct mc_view *view, unsigned int most)
{
	const struct mc_warnings *warnings = &view->profile->warnings;
	/* Any of them may be the one that says what was lost. */
	bool whole = view->profile->complete && !view->profile->unseen;
	unsigned int shown = whole ? MIN(most, warnings->count) : warnings->count;

	for (unsigned int i = 0; i < shown; i++)
		mc_paragraph(&view->terminal, view->profile->complete ? MC_NOTE : MC_BAD,
			     "Warning: ", "%s%s", warnings->items[i].text,
			     i + 1 == shown && shown < warnings->count
				     ? " (--top 5 shows more warnings)"
				     : "");
}

static void append_accuracy(GString *text, const struct mc_view *view)
{
	const struct mc_profile *profile = view->profile;
	unsigned int shown = profile->kinds & (view->options->kinds ?: ~0U);

	if (!profile->exact)
		g_string_append_printf(text, "Sampled every %s: times and ~ are estimates",
				       mc_size(profile->sample_bytes).text);
	else if (shown == MC_KIND_BIT(MEMCALLER_KIND_ACCESS))
		g_string_append(text, "These are perf's samples, not every access");
	else if (view->any_estimated)
		g_string_append(text, "Times and ~ (sampled stacks) are estimates, the rest exact");
	else
		g_string_append(text, profile->complete ? "Counts are exact, times estimated"
							: "Times are estimated");
	if (!profile->complete)
		g_string_append(text, "; some counts are missing.");
	else if (profile->unseen)
		g_string_append(text, "; some calls weren't recorded.");
	else
		g_string_append(text, profile->partial ? "." : "; nothing lost.");
}

static void append_unseen(GString *text, const struct mc_profile *profile, bool compact)
{
	g_autoptr(GString) unseen = g_string_new(NULL);
	unsigned int kinds = profile->kinds;

	if (!(kinds & USUAL_KINDS))
		return;
	for (int kind = 0; kind < MEMCALLER_KIND_KERNEL; kind++)
		if (!(kinds & MC_KIND_BIT(kind)))
			g_string_append_printf(unseen, ", %s", memcaller_kind_name(kind));
	if (unseen->len)
		g_string_append(unseen, " (not recorded)");
	if (kinds & MC_KIND_BIT(MEMCALLER_KIND_COPY))
		g_string_append(
			unseen,
			compact ? ", inlined copies (see memcaller(3))"
				: ", struct assignments and other inlined copies (memcaller(3) says which)");
	/* A plain LTTng session has no samplers. */
	if (!compact && profile->command && !(kinds & MC_KIND_BIT(MEMCALLER_KIND_KERNEL)))
		g_string_append(unseen, ", the kernel's call chains (--kernel)");
	if (unseen->len)
		g_string_append_printf(text, " Not visible:%s.", unseen->str + 1);
}

void mc_write_caveats(const struct mc_view *view, unsigned int most_warnings)
{
	g_autoptr(GString) text = g_string_new(NULL);

	write_warnings(view, most_warnings);
	append_accuracy(text, view);
	append_unseen(text, view->profile, view->compact);
	if (!view->compact && view->lacks_names)
		g_string_append(
			text,
			" FILE+0x.. is stripped code: its -dbgsym package or --debug-path names it.");
	mc_paragraph(&view->terminal, MC_PLAIN, "", "%s", text->str);
}
