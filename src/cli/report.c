// SPDX-License-Identifier: MIT
#include <signal.h>

#include "cli/commands.h"
#include "read/watch.h"
#include "report/report.h"

struct request {
	const char *const *paths;
	const struct mc_options *options;
};

static int report(void *data)
{
	const struct request *request = data;
	g_autoptr(GError) error = NULL;

	if (mc_report_check(request->options, stdout, &error) &&
	    mc_report(request->paths, request->options, stdout, &error))
		return 0;
	mc_complain("%s", error->message);
	return EXIT_ERROR;
}

int mc_cmd_report(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new("TRACE...");
	g_autoptr(mc_options_t) options = mc_options_new();
	const char *const *paths;

	g_option_context_set_summary(context,
				     "Adds up the traces under each folder, and says which "
				     "code is behind what they hold.");
	g_option_context_set_description(context, "See memcaller-report(1).\n");
	g_option_context_set_main_group(context, mc_options_group(options, NULL));
	if (!mc_parse_options(context, &argc, &argv))
		return EXIT_ERROR;
	paths = (const char *const *)argv + 1;
	if (*paths && g_str_equal(*paths, "--"))
		paths++;
	if (!*paths && !options->perf_data) {
		mc_complain(
			"name a trace: memcaller report TRACE. To make one: memcaller record -o "
			"TRACE -- PROGRAM");
		return EXIT_ERROR;
	}
	/* Past a file size limit, a write should fail and be cleaned up after, not kill. */
	signal(SIGXFSZ, SIG_IGN);
	return mc_watch(report, &(struct request){ paths, options });
}
