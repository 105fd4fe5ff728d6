// SPDX-License-Identifier: MIT
#include "common/error.h"

bool mc_fail(GError **error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(MC_ANALYSIS_ERROR, 0, format, arguments));
	va_end(arguments);
	return false;
}
