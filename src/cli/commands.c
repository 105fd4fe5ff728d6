/* SPDX-License-Identifier: MIT */
#include "cli/commands.h"

#include <stdio.h>

static void append_printable(GString *line, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar letter = g_utf8_get_char(at);

		g_string_append_unichar(line,
					letter != '\n' && g_unichar_iscntrl(letter) ? '?' : letter);
	}
}

void mc_complain(const char *format, ...)
{
	g_autoptr(GString) line = g_string_new("memcaller: ");
	g_autofree char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	append_printable(line, message);
	fprintf(stderr, "%s\n", line->str);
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
