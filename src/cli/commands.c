/* SPDX-License-Identifier: MIT */
#include "cli/commands.h"

bool mc_parse_options(GOptionContext *context, int *argc, char ***argv)
{
	g_autoptr(GError) error = NULL;

	if (g_option_context_parse(context, argc, argv, &error))
		return true;
	mc_complain("%s. See '%s --help'.", error->message, g_get_prgname());
	return false;
}
