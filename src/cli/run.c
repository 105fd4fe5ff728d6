/* SPDX-License-Identifier: MIT */
#include <poll.h>
#include <unistd.h>

#include "cli/commands.h"
#include "read/watch.h"
#include "record/target/program.h"
#include "report/report.h"

/* As head does, or a pager that was quit. */
static bool reader_has_left(int fd)
{
	return poll(&(struct pollfd){ .fd = fd }, 1, 0) > 0;
}

struct request {
	const char *folder;
	const struct mc_options *options;
};

static int write_report(void *data)
{
	const struct request *request = data;
	g_autoptr(GError) error = NULL;

	if (mc_report((const char *[]){ request->folder, NULL }, request->options, stderr, &error))
		return 0;
	mc_complain("%s", error->message);
	return request->options->output || !reader_has_left(STDERR_FILENO);
}

static bool report(const char *folder, const struct mc_warnings *warnings G_GNUC_UNUSED,
		   void *options)
{
	int status = mc_watch(write_report, &(struct request){ folder, options });

	if (status < 0)
		mc_signals_die_by(-status);
	return !status;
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
	if (!mc_report_check(options, stderr, &error)) {
		mc_complain("%s", error->message);
		return MC_EXIT_OWN_FAILURE;
	}
	request.launch.destination = request.launch.output ? MC_TO_FOLDER : MC_TO_TEMPORARY_FOLDER;
	request.launch.keep_descriptors = options->output != NULL;
	return mc_launch(&request.launch, report, options);
}
