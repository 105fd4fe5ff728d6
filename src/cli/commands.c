/* SPDX-License-Identifier: MIT */
#include "cli/commands.h"

#include <stdio.h>

#include "common/printable.h"

void mc_complain(const char *format, ...)
{
	g_autofree char *message = NULL, *shown = NULL;
	g_auto(GStrv) lines = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	lines = g_strsplit(message, "\n", 0);
	for (char **line = lines; *line; line++) {
		g_autofree char *raw = *line;

		*line = mc_printable(raw);
	}
	shown = g_strjoinv("\n", lines);
	fprintf(stderr, "memcaller: %s\n", shown);
}

bool mc_parse_options(GOptionContext *context, int *argc, char ***argv)
{
	g_autoptr(GError) error = NULL;

	if (g_option_context_parse(context, argc, argv, &error))
		return true;
	mc_complain("%s. See '%s --help'.", error->message, g_get_prgname());
	return false;
}

const char *mc_library_dir(void)
{
	static char *found;

	if (!found) {
		g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
		g_autofree char *folder = self ? g_path_get_dirname(self) : g_strdup(MC_BINDIR);

		found = g_canonicalize_filename(MC_BINDIR_TO_LIBDIR, folder);
	}
	return found;
}
