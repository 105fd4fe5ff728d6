// SPDX-License-Identifier: MIT
/* A new option is a row here, and a field in model/options.h. */
#include <math.h>

#include "explain/groups.h"
#include "report/report.h"

static void clear_regex(void *field)
{
	g_clear_pointer((GRegex **)field, g_regex_unref);
}

static bool parse_regex(void *field, const char *text, GError **error)
{
	clear_regex(field);
	*(GRegex **)field = g_regex_new(text, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, error);
	return *(GRegex **)field;
}

static bool parse_metric(void *field, const char *text, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	*(int *)field = mc_metric_find(text);
	if (*(int *)field >= 0)
		return true;
	for (int metric = 0; metric < MC_METRIC_COUNT; metric++) {
		if (mc_metrics[metric].kinds)
			g_string_append_printf(known, "%s%s", known->len ? ", " : "",
					       mc_metrics[metric].name);
	}
	return mc_fail(error, "unknown metric '%s'; choose from %s", text, known->str);
}

static void clear_sort(void *field)
{
	mc_string_type.clear(field);
}

/* Bad keys are refused later, by mc_explain_check(), once --metric is known too. */
static bool parse_sort(void *field, const char *text, GError **error)
{
	struct mc_options *options = field - offsetof(struct mc_options, sort);
	struct mc_order order;

	mc_order_parse(&order, &(struct mc_options){ .sort = (char *)text, .metric = -1 }, NULL);
	options->split = order.split;
	return mc_string_type.parse(field, text, error);
}

/* An empty text leaves the value as it is. */
static bool read_seconds(char *text, int64_t *time_ns)
{
	double seconds = mc_parse_number(g_strstrip(text), NULL);

	if (!*text)
		return true;
	if (!(seconds < 4e9))
		return false;
	*time_ns = llround(seconds * 1e9);
	return true;
}

static bool parse_window(void *field, const char *text, GError **error)
{
	g_auto(GStrv) ends = g_strsplit(text, ",", 0);
	struct mc_window *window = field;

	*window = (struct mc_window){ 0, INT64_MAX, false };
	if (g_strv_length(ends) != 2 || !read_seconds(ends[0], &window->from_ns) ||
	    !read_seconds(ends[1], &window->to_ns) || window->from_ns >= window->to_ns)
		return mc_fail(error,
			       "'%s' is not START,STOP in seconds after the first event, such as "
			       "'1.5,4', '2,' or ',10'",
			       text);
	window->has_start = *ends[0];
	return true;
}

static bool parse_percent(void *field, const char *text, GError **error)
{
	double percent = mc_parse_number(text, "%");

	if (!(percent <= 100))
		return mc_fail(error, "'%s' is not a percentage from 0 to 100", text);
	*(double *)field = percent;
	return true;
}

static const struct mc_option_type regex = { parse_regex, clear_regex };
static const struct mc_option_type metric = { parse_metric, NULL };
static const struct mc_option_type percent = { parse_percent, NULL };
static const struct mc_option_type sort = { parse_sort, clear_sort };
static const struct mc_option_type window = { parse_window, NULL };

#define FIELD(name) offsetof(struct mc_options, name)

const struct mc_option mc_option_table[] = {
	{ "format", 0, &mc_string_type, FIELD(format), "FORMAT",
	  "text (the default), json, folded, callgrind, pprof or html" },
	{ "output", 'o', &mc_string_type, FIELD(output), "FILE", "Write the report to FILE" },
	{ "kind", 0, &mc_kinds_type, FIELD(kinds), "KINDS",
	  "Only these of copy, fill, heap, map, io, fault, kernel, access" },
	{ "metric", 0, &metric, FIELD(metric), "METRIC",
	  "Rank by calls, bytes, time, max, live, peak, temporary, ..." },
	{ "sort", 's', &sort, FIELD(sort), "KEYS",
	  "Group by line, function, file, module, thread, process, host, scope" },
	{ "top", 0, &mc_count_type, FIELD(top), "N", "Show N entries of each kind" },
	{ "focus", 0, &regex, FIELD(focus), "REGEX", "Keep only stacks with a frame that matches" },
	{ "ignore", 0, &regex, FIELD(ignore), "REGEX", "Drop stacks with a frame that matches" },
	{ "op", 0, &mc_string_type, FIELD(op), "OPS",
	  "Only these operations, such as memcpy,mprotect or load" },
	{ "hide", 0, &regex, FIELD(hide), "REGEX",
	  "Never blame frames that match: name their callers" },
	{ "blame", 0, &regex, FIELD(blame), "REGEX", "Blame the innermost frame that matches" },
	{ "no-split", 0, &mc_flag_type, FIELD(no_split), NULL,
	  "Name a shared helper, not its callers" },
	{ "suppressions", 0, &mc_strings_type, FIELD(suppressions), "FILE",
	  "Leaks that are not to be reported" },
	{ "call-graph", 'g', &mc_string_type, FIELD(call_graph), "ORDER",
	  "Show a tree: caller (down from main) or callee (up from the calls)" },
	{ "children", 0, &mc_flag_type, FIELD(children), NULL,
	  "Show each function's inclusive and self cost" },
	{ "cum", 0, &mc_flag_type, FIELD(children), NULL, "The same as --children" },
	{ "histogram", 0, &mc_flag_type, FIELD(histogram), NULL,
	  "Show the sizes of each caller's calls" },
	{ "list", 0, &regex, FIELD(list), "REGEX",
	  "Show the source of matching functions, with costs" },
	{ "source-path", 0, &mc_strings_type, FIELD(source_path), "DIRS",
	  "Look for source files in DIRS too" },
	{ "percent-limit", 0, &percent, FIELD(percent_limit), "PERCENT",
	  "Leave out entries below this share" },
	{ "full-names", 0, &mc_flag_type, FIELD(full_names), NULL,
	  "Keep template arguments and parameters" },
	{ "width", 0, &mc_count_type, FIELD(width), "COLUMNS",
	  "Fit this width, not the terminal's" },
	{ "color", 0, &mc_string_type, FIELD(color), "WHEN",
	  "auto (the default), always or never" },
	{ "time", 0, &window, FIELD(window), "START,STOP",
	  "Only this window, in seconds after the first event" },
	{ "perf-data", 0, &mc_string_type, FIELD(perf_data), "FILE",
	  "Add the memory accesses that perf mem record wrote" },
	{ "sysroot", 0, &mc_string_type, FIELD(sysroot), "DIR",
	  "Look for the target's binaries in DIR" },
	{ "debug-path", 0, &mc_string_type, FIELD(debug_path), "DIRS",
	  "Look for binaries and debug files in DIRS, separated by colons" },
	{ 0 },
};

struct mc_options *mc_options_new(void)
{
	struct mc_options defaults = {
		.metric = -1, .top = -1, .percent_limit = -1, .window.to_ns = INT64_MAX
	};

	return g_memdup2(&defaults, sizeof(defaults));
}

void mc_options_free(struct mc_options *options)
{
	mc_option_clear(mc_option_table, options);
	g_free(options);
}

GOptionGroup *mc_options_group(struct mc_options *options, const char *const *except)
{
	return mc_option_group(mc_option_table, options, "report", except, false);
}

GOptionGroup *mc_options_group_of(struct mc_options *options, const char *const *names)
{
	return mc_option_group(mc_option_table, options, "report", names, true);
}
