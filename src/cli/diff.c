// SPDX-License-Identifier: MIT
#include <math.h>
#include <string.h>

#include "cli/commands.h"
#include "explain/diff.h"
#include "read/watch.h"
#include "report/report.h"

#define EXIT_GREW 1

static const char *const report_options[] = {
	"output", "kind",     "metric",	 "top",	 "focus",      "ignore", "op",	  "hide",
	"blame",  "no-split", "sysroot", "time", "debug-path", "width",	 "color", NULL,
};

struct request {
	char **argv;
	struct mc_options *options;
	char *format;
	char *fail_over;
	char *floor;
	gboolean allow_incomplete;
};

static bool parse_percent(const char *text, double *percent, GError **error)
{
	*percent = text ? mc_parse_number(text, "%") : -1;
	if (isnan(*percent))
		return mc_fail(error, "--fail-over: '%s' is not a percentage such as 10%%", text);
	return true;
}

static double parse_amount(const char *text, enum mc_unit unit)
{
	if (unit == MC_UNIT_BYTES)
		return mc_parse_bytes(text);
	return unit == MC_UNIT_NS ? mc_parse_duration(text) : mc_parse_number(text, NULL);
}

static bool parse_floor(const struct request *request, int64_t *floor, GError **error)
{
	int metric = request->options->metric < 0 ? MC_METRIC_BYTES : request->options->metric;
	double value;

	*floor = -1;
	if (!request->floor)
		return true;
	value = parse_amount(request->floor, mc_metrics[metric].unit);
	if (!(value < 0x1p63))
		return mc_fail(
			error,
			"--floor: '%s' is not an amount of %s, such as 1000, 64K for bytes or 5ms for time",
			request->floor, mc_metrics[metric].title);
	*floor = value;
	return true;
}

static bool check_request(const struct request *request, struct mc_gate *gate, GError **error)
{
	if (request->format &&
	    !g_strv_contains((const char *[]){ "text", "json", "html", NULL }, request->format))
		return mc_fail(error, "--format: diff writes text, json or html, not '%s'",
			       request->format);
	return parse_percent(request->fail_over, &gate->percent, error) &&
	       parse_floor(request, &gate->floor, error) &&
	       mc_report_check(request->options, stdout, error);
}

static bool load(struct mc_diff *diff, enum mc_side side, const struct request *request,
		 GError **error)
{
	struct mc_profile *profile = mc_load_profile((const char *[]){ diff->paths[side], NULL },
						     request->options, error);

	diff->profiles[side] = profile;
	if (!profile || profile->complete || request->allow_incomplete)
		return profile;
	for (unsigned int i = 0; i < profile->warnings.count; i++)
		mc_complain("%s: %s", diff->paths[side], profile->warnings.items[i].text);
	return mc_fail(
		error,
		"%s is incomplete, so a difference might be false: record it again, or pass --allow-incomplete",
		diff->paths[side]);
}

static bool write_diff(const struct mc_diff *diff, const struct request *request, GError **error)
{
	struct mc_output output;

	if (!mc_output_open(&output, request->options->output, stdout, error))
		return false;
	if (!g_strcmp0(request->format, "html"))
		mc_diff_write_html(diff, request->options, output.stream);
	else if (!g_strcmp0(request->format, "json"))
		mc_diff_write_json(diff, request->options, output.stream);
	else
		mc_diff_write_text(diff, request->options, output.stream);
	return mc_output_close(&output, error);
}

static int compare(void *data)
{
	const struct request *request = data;
	struct mc_diff diff = { .paths = { request->argv[1], request->argv[2] } };
	g_autoptr(GError) error = NULL;
	int status = EXIT_ERROR;

	if (check_request(request, &diff.gate, &error) && load(&diff, MC_OLD, request, &error) &&
	    load(&diff, MC_NEW, request, &error) &&
	    mc_diff_compare(&diff, request->options, &error) && write_diff(&diff, request, &error))
		status = diff.fails ? EXIT_GREW : 0;
	else
		mc_complain("%s", error->message);
	/* A log that shows only the exit status would leave the reader guessing. */
	if (status == EXIT_GREW && request->options->output)
		mc_complain("something grew past --fail-over: see %s", request->options->output);
	mc_diff_clear(&diff);
	return status;
}

int mc_cmd_diff(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new("OLD NEW");
	g_autoptr(mc_options_t) options = mc_options_new();
	struct request request = { .argv = argv, .options = options };
	const GOptionEntry entries[] = {
		{ "format", 0, 0, G_OPTION_ARG_STRING, &request.format,
		  "text (the default), json, or html for a differential flame graph", "FORMAT" },
		{ "fail-over", 0, 0, G_OPTION_ARG_STRING, &request.fail_over,
		  "Exit 1 if a caller or a total grew by more than this", "PERCENT" },
		{ "floor", 0, 0, G_OPTION_ARG_STRING, &request.floor,
		  "Let growth up to this pass (64K, 100 calls or 1ms)", "AMOUNT" },
		{ "allow-incomplete", 0, 0, G_OPTION_ARG_NONE, &request.allow_incomplete,
		  "Compare recordings that lost counts", NULL },
		{ 0 },
	};
	int status = EXIT_ERROR;

	g_option_context_set_summary(
		context,
		"Shows which callers grew, shrank, appeared or vanished between two traces.\n"
		"Unless told otherwise, it compares the bytes of the kinds that are exact.");
	g_option_context_set_main_group(context, mc_options_group_of(options, report_options));
	g_option_context_add_main_entries(context, entries, NULL);
	if (!mc_parse_options(context, &argc, &argv))
		status = EXIT_ERROR;
	else if (argc != 3)
		mc_complain("name two traces: memcaller diff OLD NEW");
	else
		status = mc_watch(compare, &request);
	g_free(request.format);
	g_free(request.fail_over);
	g_free(request.floor);
	return status;
}
