/* SPDX-License-Identifier: MIT */
#include <poll.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/record.h"
#include "read/load.h"
#include "report/pipeline.h"

/* As head does, or a pager that was quit. */
static bool reader_has_left(int fd)
{
	return poll(&(struct pollfd){ .fd = fd }, 1, 0) > 0;
}

static bool report(const char *folder, const GPtrArray *notices G_GNUC_UNUSED, void *data)
{
	struct mc_options *options = data;
	g_autoptr(GError) error = NULL;

	if (mc_report((const char *[]){ folder, NULL }, options, stderr, &error))
		return true;
	mc_complain("%s", error->message);
	return !options->output && reader_has_left(STDERR_FILENO);
}

int mc_cmd_run(int argc, char **argv)
{
	g_autoptr(mc_options_t) options = mc_options_new();
	g_auto(mc_record_request_t) request = { 0 };
	const GOptionEntry entries[] = {
		{ "report-file", 0, 0, G_OPTION_ARG_FILENAME, &options->output,
		  "Write the report to FILE", "FILE" },
		{ 0 },
	};
	g_autoptr(GOptionContext) context = mc_record_context(
		&request, (const char *[]){ "url", "live", "url-fd", NULL },
		"Runs a command, and reports on it and its children on standard error.");
	g_autoptr(GError) error = NULL;

	g_option_context_add_main_entries(context, entries, NULL);
	g_option_context_add_group(context,
				   mc_options_group(options, (const char *[]){ "output", NULL }));
	if (!mc_record_parse(context, &request, argc, argv))
		return MC_EXIT_OWN_FAILURE;
	/* A bad report option must not cost the user a whole run. */
	if (!mc_pipeline_check(options, stderr, &error)) {
		mc_complain("%s", error->message);
		return MC_EXIT_OWN_FAILURE;
	}
	request.launch.destination = request.launch.output ? MC_TO_FOLDER : MC_TO_TEMPORARY_FOLDER;
	request.launch.keep_descriptors = options->output != NULL;
	return mc_launch(&request.launch, report, options);
}
