// SPDX-License-Identifier: MIT
#include "common/error.h"

#include <stdio.h>

#include "common/names.h"

bool mc_fail(GError **error, const char *format, ...)
{
	g_autofree char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_set_error_literal(error, g_quark_from_static_string("memcaller"), 0, message);
	return false;
}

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
