/* SPDX-License-Identifier: MIT */
#include "cli/commands.h"
#include "record/target/launch.h"

int mc_cmd_exec(int argc, char **argv)
{
	struct mc_launch_options options;
	g_autoptr(GOptionContext) context = mc_launch_context(
		&options,
		"Runs a command, and emits its totals into whichever LTTng sessions enable\n"
		"them: lttng enable-event --userspace 'memcaller:*'");

	if (!mc_launch_parse(context, &options, argc, argv))
		return MC_EXIT_OWN_FAILURE;
	options.destination = MC_TO_OPERATOR;
	return mc_launch(&options, NULL, NULL);
}
