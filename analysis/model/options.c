// SPDX-License-Identifier: MIT
#include "model/options.h"

#include <math.h>
#include <string.h>

#define PARSER(name)                                                                              \
	static bool name(struct mc_options *options G_GNUC_UNUSED, void *field, const char *text, \
			 GError **error G_GNUC_UNUSED)

PARSER(parse_string)
{
	if (!*text)
		return mc_fail(error, "the value is empty");
	g_free(*(char **)field);
	*(char **)field = g_strdup(text);
	return true;
}

static void clear_string(void *field)
{
	g_clear_pointer((char **)field, g_free);
}

/* Into a NULL-terminated array, which each use of the option adds to. */
PARSER(parse_strings)
{
	char ***list = field;
	size_t length = *list ? g_strv_length(*list) : 0;

	*list = g_renew(char *, *list, length + 2);
	(*list)[length] = g_strdup(text);
	(*list)[length + 1] = NULL;
	return true;
}

static void clear_strings(void *field)
{
	g_clear_pointer((char ***)field, g_strfreev);
}

PARSER(parse_flag)
{
	*(bool *)field = !strcmp(text, "true");
	return *(bool *)field || !strcmp(text, "false") || mc_fail(error, "give true or false");
}

PARSER(parse_count)
{
	guint64 count;

	if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &count, NULL))
		return mc_fail(error, "'%s' is not a whole number from 0 to %d", text, G_MAXINT);
	*(int *)field = count;
	return true;
}

static void clear_regex(void *field)
{
	g_clear_pointer((GRegex **)field, g_regex_unref);
}

PARSER(parse_regex)
{
	clear_regex(field);
	*(GRegex **)field = g_regex_new(text, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, error);
	return *(GRegex **)field;
}

PARSER(parse_kinds)
{
	g_auto(GStrv) names = g_strsplit(*text ? text : ",", ",", 0);

	for (char **name = names; *name; name++) {
		int kind = mc_kind_find(g_strstrip(*name));

		if (kind < 0)
			return mc_fail(error,
				       "unknown kind '%s'; choose from copy, fill, heap, map, io, "
				       "fault, kernel and access",
				       *name);
		*(unsigned int *)field |= MC_KIND_BIT(kind);
	}
	return true;
}

PARSER(parse_metric)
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

PARSER(parse_sort)
{
	g_auto(GStrv) keys = g_strsplit(text, ",", 0);

	options->split = 0;
	for (char **key = keys; *key; key++) {
		g_strstrip(*key);
		if (!strcmp(*key, "thread") || !strcmp(*key, "tid"))
			options->split |= MC_SPLIT_THREAD;
		if (!strcmp(*key, "process") || !strcmp(*key, "pid") || !strcmp(*key, "comm"))
			options->split |= MC_SPLIT_PROCESS;
		if (!strcmp(*key, "host"))
			options->split |= MC_SPLIT_HOST;
	}
	return parse_string(options, field, text, error);
}

/* An empty text leaves the value as it is. */
static bool read_seconds(char *text, int64_t *time_ns)
{
	char *end;
	double seconds = g_ascii_strtod(g_strstrip(text), &end);

	if (!*text)
		return true;
	if (*end || !(seconds >= 0 && seconds < 4e9))
		return false;
	*time_ns = llround(seconds * 1e9);
	return true;
}

PARSER(parse_window)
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

PARSER(parse_percent)
{
	char *end;
	double percent = g_ascii_strtod(text, &end);

	if (end == text || end[*end == '%'] || !(percent >= 0 && percent <= 100))
		return mc_fail(error, "'%s' is not a percentage from 0 to 100", text);
	*(double *)field = percent;
	return true;
}

/* The fields are char *, char **, bool, int and GRegex *. */
static const struct mc_option_type string = { parse_string, clear_string };
static const struct mc_option_type strings = { parse_strings, clear_strings };
static const struct mc_option_type flag = { parse_flag, NULL };
static const struct mc_option_type count = { parse_count, NULL };
static const struct mc_option_type regex = { parse_regex, clear_regex };

static const struct mc_option_type kinds = { parse_kinds, NULL };
static const struct mc_option_type metric = { parse_metric, NULL };
static const struct mc_option_type percent = { parse_percent, NULL };
static const struct mc_option_type sort = { parse_sort, clear_string };
static const struct mc_option_type window = { parse_window, NULL };

#define FIELD(name) offsetof(struct mc_options, name)

const struct mc_option mc_option_table[] = {
	{ "format", 0, &string, FIELD(format), "FORMAT",
	  "text (the default), json, folded, callgrind, pprof or html" },
	{ "output", 'o', &string, FIELD(output), "FILE", "Write the report to FILE" },
	{ "kind", 0, &kinds, FIELD(kinds), "KINDS",
	  "Only these of copy, fill, heap, map, io, fault, kernel, access" },
	{ "metric", 0, &metric, FIELD(metric), "METRIC",
	  "Rank by calls, bytes, time, max, live, peak, temporary, ..." },
	{ "sort", 's', &sort, FIELD(sort), "KEYS",
	  "Group by line, function, file, module, thread, process, host, scope" },
	{ "top", 0, &count, FIELD(top), "N", "Show N entries of each kind" },
	{ "focus", 0, &regex, FIELD(focus), "REGEX", "Keep only stacks with a frame that matches" },
	{ "ignore", 0, &regex, FIELD(ignore), "REGEX", "Drop stacks with a frame that matches" },
	{ "op", 0, &string, FIELD(op), "OPS",
	  "Only these operations, such as memcpy,mprotect or load" },
	{ "hide", 0, &regex, FIELD(hide), "REGEX",
	  "Never blame frames that match: name their callers" },
	{ "blame", 0, &regex, FIELD(blame), "REGEX", "Blame the innermost frame that matches" },
	{ "no-split", 0, &flag, FIELD(no_split), NULL, "Name a shared helper, not its callers" },
	{ "suppressions", 0, &strings, FIELD(suppressions), "FILE",
	  "Leaks that are not to be reported" },
	{ "call-graph", 'g', &string, FIELD(call_graph), "ORDER",
	  "Show a tree: caller (down from main) or callee (up from the calls)" },
	{ "children", 0, &flag, FIELD(children), NULL,
	  "Show each function's inclusive and self cost" },
	{ "cum", 0, &flag, FIELD(children), NULL, "The same as --children" },
	{ "histogram", 0, &flag, FIELD(histogram), NULL, "Show the sizes of each caller's calls" },
	{ "list", 0, &regex, FIELD(list), "REGEX",
	  "Show the source of matching functions, with costs" },
	{ "source-path", 0, &strings, FIELD(source_path), "DIRS",
	  "Look for source files in DIRS too" },
	{ "percent-limit", 0, &percent, FIELD(percent_limit), "PERCENT",
	  "Leave out entries below this share" },
	{ "full-names", 0, &flag, FIELD(full_names), NULL,
	  "Keep template arguments and parameters" },
	{ "width", 0, &count, FIELD(width), "COLUMNS", "Fit this width, not the terminal's" },
	{ "color", 0, &string, FIELD(color), "WHEN", "auto (the default), always or never" },
	{ "time", 0, &window, FIELD(window), "START,STOP",
	  "Only this window, in seconds after the first event" },
	{ "perf-data", 0, &string, FIELD(perf_data), "FILE",
	  "Add the memory accesses that perf mem record wrote" },
	{ "sysroot", 0, &string, FIELD(sysroot), "DIR", "Look for the target's binaries in DIR" },
	{ "debug-path", 0, &string, FIELD(debug_path), "DIRS",
	  "Look for binaries and debug files in DIRS, separated by colons" },
	{ 0 },
};

struct mc_options *mc_options_new(void)
{
	struct mc_options *options = g_new0(struct mc_options, 1);

	options->metric = -1;
	options->top = -1;
	options->percent_limit = -1;
	options->window.to_ns = INT64_MAX;
	return options;
}

void mc_options_free(struct mc_options *options)
{
	for (const struct mc_option *option = mc_option_table; options && option->name; option++) {
		if (option->type->clear)
			option->type->clear((char *)options + option->offset);
	}
	g_free(options);
}

bool mc_options_set(struct mc_options *options, const char *name, const char *text, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (const struct mc_option *option = mc_option_table; option->name; option++) {
		g_string_append_printf(known, "%s%s", known->len ? ", " : "", option->name);
		if (strcmp(name, option->name) != 0)
			continue;
		if (option->type->parse(options, (char *)options + option->offset, text, error))
			return true;
		g_prefix_error(error, "--%s: ", name);
		return false;
	}
	return mc_fail(error, "unknown option '%s'; choose from %s", name, known->str);
}

static gboolean take_flag(const char *spelling, const char *text, void *options, GError **error)
{
	const char *name = spelling + 2;

	for (const struct mc_option *option = mc_option_table; option->name; option++) {
		if (spelling[1] == option->letter)
			name = option->name;
	}
	return mc_options_set(options, name, text ?: "true", error);
}

GOptionGroup *mc_options_group(struct mc_options *options, const char *const *except)
{
	GOptionGroup *group = g_option_group_new(
		"report", "Report options:", "Show the report's options", options, NULL);

	for (const struct mc_option *option = mc_option_table; option->name; option++) {
		/* As file names, values pass as bytes whatever the locale. */
		int flags = option->argument ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG;
		GOptionEntry entries[2] = {
			{ option->name, option->letter, flags, G_OPTION_ARG_CALLBACK, take_flag,
			  option->help, option->argument },
		};

		if (!except || !g_strv_contains(except, option->name))
			g_option_group_add_entries(group, entries);
	}
	return group;
}

GOptionGroup *mc_options_group_of(struct mc_options *options, const char *const *names)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) others = NULL;

	for (const struct mc_option *option = mc_option_table; option->name; option++) {
		if (!g_strv_contains(names, option->name))
			g_strv_builder_add(builder, option->name);
	}
	others = g_strv_builder_end(builder);
	return mc_options_group(options, (const char *const *)others);
}
