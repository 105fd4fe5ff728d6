/* SPDX-License-Identifier: MIT */
#include <fcntl.h>

#include "cli/commands.h"
#include "record/target/launch.h"

static const char *choose_destination(struct mc_launch_options *options, bool live)
{
	if (options->url && (options->output || live))
		return "--url sends the trace away, so it can't be used with -o or --live.";
	if (options->url && !g_str_has_prefix(options->url, "net://") &&
	    !g_str_has_prefix(options->url, "net6://"))
		return "--url needs net://HOST[:CONTROL-PORT[:DATA-PORT]][/PATH].";
	if (options->url_fd != -1 && (!live || fcntl(options->url_fd, F_GETFD) < 0))
		return "--url-fd needs --live and an open descriptor.";
	if (live && options->url_fd == -1)
		options->url_fd = 2;
	options->destination = live ? MC_TO_LIVE_VIEWER : options->url ? MC_TO_RELAY : MC_TO_FOLDER;
	return NULL;
}

int mc_cmd_record(int argc, char **argv)
{
	struct mc_launch_options options;
	gboolean live = false;
	const GOptionEntry entries[] = {
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
		  "Write the trace in DIR, which is new or empty", "DIR" },
		{ "url", 0, 0, G_OPTION_ARG_FILENAME, &options.url,
		  "Send the trace to the lttng-relayd at net://HOST", "URL" },
		{ "live", 0, 0, G_OPTION_ARG_NONE, &live,
		  "Serve a live session on 127.0.0.1, and print its URL", NULL },
		{ "url-fd", 0, 0, G_OPTION_ARG_INT, &options.url_fd,
		  "Write that URL to descriptor N instead", "N" },
		{ 0 },
	};
	g_autoptr(GOptionContext) context = mc_launch_context(
		&options, "Runs a command, and records it and its children in an LTTng trace.");
	int status = MC_EXIT_OWN_FAILURE;

	g_option_context_add_main_entries(context, entries, NULL);
	if (mc_launch_parse(context, &options, argc, argv)) {
		const char *conflict = choose_destination(&options, live);

		if (conflict)
			mc_complain("%s", conflict);
		else
			status = mc_launch(&options, NULL, NULL);
	}
	mc_launch_options_clear(&options);
	return status;
}
