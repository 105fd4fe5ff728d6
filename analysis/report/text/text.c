// SPDX-License-Identifier: MIT
/* The text report: what goes on the screen, and in what order. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "report/report.h"
#include "report/text/view.h"

#define LINES_WITHOUT_TERMINAL 40
#define MOST_LINES 50
#define ENTRIES_OF_ONE_KIND 20
#define ENTRIES_OF_HISTOGRAMS 3
#define NEGLIGIBLE_SHARE 0.02
#define MANY_CALLS 1000
#define ALL UINT_MAX

/* How much to show. The report takes the first of these that fits. */
static const struct detail {
	unsigned int entries, sections, briefs, findings, warnings;
	bool compact;
} details[] = {
	{ 6, ALL, 0, 4, 4, false }, { 4, ALL, 0, 3, 3, false }, { 3, ALL, 0, 2, 2, false },
	{ 3, 4, 4, 2, 2, false },   { 3, 3, 4, 2, 1, false },	{ 3, 3, 4, 1, 1, false },
	{ 3, 3, 4, 1, 1, true },    { 3, 2, 4, 1, 1, true },	{ 2, 2, 2, 1, 1, true },
	{ 3, 1, 4, 1, 1, true },    { 3, 1, 2, 1, 1, true },	{ 2, 1, 0, 1, 1, true },
};

struct report {
	struct mc_view view;
	struct mc_section sections[MEMCALLER_KIND_COUNT]; /* those with rows, in order */
	double worth[MEMCALLER_KIND_COUNT];		  /* by kind: its claim to the screen */
	unsigned int section_count;
	GPtrArray *by_time;
	GPtrArray *reservations;
};

static bool is_one_of(const char *text, const char *first, const char *second)
{
	return !text || !strcmp(text, first) || !strcmp(text, second);
}

static int count_views(const struct mc_options *options)
{
	return !!options->call_graph + options->children + options->histogram + !!options->list;
}

bool mc_text_check(const struct mc_options *options, GError **error)
{
	if (!is_one_of(options->call_graph, "caller", "callee"))
		return mc_fail(error, "--call-graph: give caller or callee, not '%s'",
			       options->call_graph);
	if (!is_one_of(options->color, "always", "never") && strcmp(options->color, "auto") != 0)
		return mc_fail(error, "--color: give auto, always or never, not '%s'",
			       options->color);
	if (count_views(options) > 1)
		return mc_fail(error,
			       "choose one of --call-graph, --children, --histogram and --list");
	if (count_views(options) && !is_one_of(options->format, "text", "text"))
		return mc_fail(error,
			       "--call-graph, --children, --histogram and --list are views of "
			       "the text format: leave out --format");
	return true;
}

static unsigned int first_of_its_sort(const struct mc_profile *profile, unsigned int index)
{
	unsigned int first = 0;

	while (mc_profile_finding(profile, first)->id != mc_profile_finding(profile, index)->id)
		first++;
	return first;
}

/* Findings come the costliest first. A screen has room to explain only one of each sort. */
static bool is_explained(const struct mc_profile *profile, unsigned int index, unsigned int most)
{
	unsigned int sorts_before = 0;

	for (unsigned int i = 0; i < index; i++)
		sorts_before += first_of_its_sort(profile, i) == i;
	return most == ALL || (first_of_its_sort(profile, index) == index && sorts_before < most);
}

static double worth_of(const struct report *report, const struct mc_section *section, double all_ns)
{
	const struct mc_profile *profile = report->view.profile;
	bool main_job =
		section->kind == MEMCALLER_KIND_COPY || section->kind == MEMCALLER_KIND_HEAP;
	double worth = all_ns > 0 ? section->all->own_ns / all_ns : 1;

	/* These are recorded only when asked for. */
	if (section->kind >= MEMCALLER_KIND_KERNEL)
		return 4;
	if (main_job && section->all->metrics[MC_METRIC_CALLS] >= MANY_CALLS)
		worth += 0.2;
	return worth +
	       (profile->findings->len && mc_profile_finding(profile, 0)->kind == section->kind);
}

static int compare_sections(const void *first, const void *second)
{
	const struct mc_section *a = first, *b = second;

	if (a->kind >= MEMCALLER_KIND_KERNEL || b->kind >= MEMCALLER_KIND_KERNEL)
		return (int)b->kind - (int)a->kind;
	return MC_COMPARE(b->all->own_ns, a->all->own_ns) ?: (int)a->kind - (int)b->kind;
}

static void prepare(struct report *report)
{
	const struct mc_options *options = report->view.options;
	double all_ns = 0;

	mc_view_survey(&report->view);
	report->reservations = mc_reservations(report->view.profile);
	for (enum memcaller_kind kind = 0; kind < MEMCALLER_KIND_COUNT; kind++) {
		struct mc_section section;

		if (!mc_section_init(&section, &report->view, kind))
			continue;
		if (kind == MEMCALLER_KIND_HEAP && !options->sort && options->metric < 0 &&
		    !count_views(options))
			mc_drop_untouched(&section, report->reservations);
		all_ns += kind < MEMCALLER_KIND_KERNEL ? section.all->own_ns : 0;
		report->sections[report->section_count++] = section;
	}
	if (report->section_count > 1 && !count_views(options))
		report->by_time = mc_rank_by_time(report->view.profile, options);
	qsort(report->sections, report->section_count, sizeof(*report->sections), compare_sections);
	for (unsigned int i = 0; i < report->section_count; i++)
		report->worth[report->sections[i].kind] =
			worth_of(report, &report->sections[i], all_ns);
}

/* Whether the kind matters, and has one of the first places. */
static bool is_among(const struct report *report, enum memcaller_kind kind, unsigned int places,
		     const struct detail *detail)
{
	bool matters = detail->findings == ALL || report->worth[kind] >= NEGLIGIBLE_SHARE;
	unsigned int worthier = 0;

	mc_for_each_item(const struct mc_finding, finding, report->view.profile->findings)
		matters |= finding->kind == kind;
	for (enum memcaller_kind other = 0; other < MEMCALLER_KIND_COUNT; other++)
		worthier += report->worth[other] > report->worth[kind] ||
			    (report->worth[other] == report->worth[kind] && other < kind);
	return matters && worthier < places;
}

static bool is_shown(const struct report *report, enum memcaller_kind kind,
		     const struct detail *detail)
{
	return is_among(report, kind, detail->sections, detail);
}

static void write_findings(const struct mc_view *view, enum memcaller_kind kind, unsigned int most)
{
	for (unsigned int i = 0; i < view->profile->findings->len; i++) {
		const struct mc_finding *finding = mc_profile_finding(view->profile, i);

		if (finding->kind != kind || !is_explained(view->profile, i, most))
			continue;
		mc_paragraph(&view->terminal, MC_BAD, "  why: ", "%s [%s]", finding->why,
			     finding->id);
		mc_paragraph(&view->terminal, MC_GOOD, "  try: ", "%s", finding->advice);
	}
}

static void write_section(const struct report *report, const struct mc_section *section,
			  const struct detail *detail, bool *told_untouched)
{
	const struct mc_view *view = &report->view;
	bool everything = detail->findings == ALL;
	unsigned int chains = detail->findings > 2 ? 2 : 1;

	if (section->kind == MEMCALLER_KIND_ACCESS)
		mc_write_accesses(view, section);
	else
		mc_write_callers(view, section);
	if (section->kind == MEMCALLER_KIND_KERNEL)
		mc_write_kernel_chains(view, section, everything ? ALL : chains);
	if (section->kind == MEMCALLER_KIND_HEAP || section->kind == MEMCALLER_KIND_FAULT) {
		if (!*told_untouched)
			mc_write_untouched(view, report->reservations);
		*told_untouched = true;
	}
	write_findings(view, section->kind, detail->findings);
	if (section->kind == MEMCALLER_KIND_FAULT && everything)
		mc_write_reservations(view, report->reservations);
}

/* Names what had no room, with the option that shows it. */
static void write_leftovers(const struct report *report, const struct detail *detail)
{
	const struct mc_profile *profile = report->view.profile;
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned int i = 0; i < report->section_count; i++) {
		enum memcaller_kind kind = report->sections[i].kind;
		g_autoptr(GString) found = g_string_new(NULL);
		bool shown = is_shown(report, kind, detail);

		for (unsigned int j = 0; j < profile->findings->len; j++) {
			const struct mc_finding *finding = mc_profile_finding(profile, j);
			const char *more = first_of_its_sort(profile, j) == j ? "" : "more ";

			if (finding->kind == kind && !strstr(found->str, finding->id) &&
			    !(shown && is_explained(profile, j, detail->findings)))
				g_string_append_printf(found, ", %s%s", more, finding->id);
		}
		if (!shown || found->len)
			g_string_append_printf(text, ", %s", memcaller_kind_name(kind));
		if (found->len)
			g_string_append_printf(text, " (%s)", found->str + 2);
	}
	if (text->len)
		mc_paragraph(&report->view.terminal, MC_PLAIN, "", "More with --kind%s.",
			     text->str + 1);
}

static void write_briefs(const struct report *report, const struct detail *detail)
{
	/* Only a kind's usual ranking is sure to be by caller, and to add up. */
	if (report->view.options->sort || report->view.options->metric >= 0)
		return;
	for (unsigned int i = 0; detail->briefs && i < report->section_count; i++) {
		enum memcaller_kind kind = report->sections[i].kind;

		if (!is_shown(report, kind, detail) &&
		    is_among(report, kind, detail->sections + detail->briefs, detail))
			mc_write_brief(&report->view, &report->sections[i]);
	}
}

static void write_report(struct report *report, const struct detail *detail)
{
	struct mc_view *view = &report->view;
	bool told_untouched = false;

	view->entries = detail->entries;
	view->compact = detail->compact;
	mc_write_subject(view);
	if (report->by_time)
		mc_write_overview(view, report->sections, report->section_count, report->by_time);
	if (!report->section_count)
		mc_paragraph(&view->terminal, MC_PLAIN, "", "No calls were recorded%s.",
			     view->profile->tags->len ? " that match the options" : "");
	for (unsigned int i = 0; i < report->section_count; i++) {
		const struct mc_section *section = &report->sections[i];

		if (view->options->list)
			mc_write_source(view, section);
		else if (view->options->call_graph)
			mc_write_tree(view, section);
		else if (view->options->children)
			mc_write_inclusive(view, section);
		else if (view->options->histogram)
			mc_write_histograms(view, section);
		else if (is_shown(report, section->kind, detail))
			write_section(report, section, detail, &told_untouched);
	}
	mc_view_gap(view);
	write_briefs(report, detail);
	write_leftovers(report, detail);
	mc_write_caveats(view, detail->warnings);
}

static unsigned int count_lines(struct report *report, const struct detail *detail)
{
	FILE *out = report->view.terminal.out;
	unsigned int lines = 0;
	char *text = NULL;
	size_t size = 0;

	report->view.terminal.out = open_memstream(&text, &size);
	if (report->view.terminal.out) {
		write_report(report, detail);
		fclose(report->view.terminal.out);
	}
	report->view.terminal.out = out;
	for (size_t i = 0; i < size; i++)
		lines += text[i] == '\n';
	free(text);
	return lines;
}

static struct detail choose_detail(struct report *report)
{
	const struct mc_options *options = report->view.options;
	struct detail full = { ENTRIES_OF_ONE_KIND, ALL, 0, ALL, ALL, false };
	unsigned int room = LINES_WITHOUT_TERMINAL;
	const struct detail *detail = details;
	struct winsize size;

	if (options->histogram)
		full.entries = ENTRIES_OF_HISTOGRAMS;
	if (options->top >= 0)
		full.entries = options->top ? (unsigned int)options->top : ALL;
	if (options->top >= 0 || options->kinds || options->op || count_views(options))
		return full;
	if (report->section_count == 1 && report->sections[0].kind == MEMCALLER_KIND_ACCESS)
		return full;
	/* The shell's prompt takes a line. */
	if (!ioctl(fileno(report->view.terminal.out), TIOCGWINSZ, &size) && size.ws_row)
		room = MIN(size.ws_row - 1, MOST_LINES);
	while (detail + 1 < details + G_N_ELEMENTS(details) && count_lines(report, detail) > room)
		detail++;
	return *detail;
}

bool mc_text_can_list(const struct mc_profile *profile, const GRegex *list, GError **error)
{
	bool named = false;

	mc_for_each(const struct mc_frame, frame, profile->frames) {
		if (!mc_frame_matches(frame, list))
			continue;
		if (frame->file && frame->line)
			return true;
		named = true;
	}
	return mc_fail(error,
		       named ? "--list: '%s' has no source lines: build it with -g"
			     : "--list: no function in the trace matches '%s'",
		       g_regex_get_pattern(list));
}

void mc_write_text(const struct mc_profile *profile, const struct mc_options *options, FILE *out)
{
	struct report report = { .view = { profile, options,
					   .terminal = mc_terminal_for(out, options->width,
								       options->color) } };
	struct detail detail;

	report.view.terminal.reword = options->reword;
	prepare(&report);
	detail = choose_detail(&report);
	write_report(&report, &detail);
	for (unsigned int i = 0; i < report.section_count; i++) {
		mc_group_free(report.sections[i].all);
		g_ptr_array_unref(report.sections[i].groups);
	}
	g_clear_pointer(&report.by_time, g_ptr_array_unref);
	g_ptr_array_unref(report.reservations);
}
