// SPDX-License-Identifier: MIT
#include "report/formats.h"

#include <string.h>

static const struct mc_format formats[] = {
	{ .name = "text", .write = mc_write_text, .shows_warnings = true },
	{ .name = "json", .write = mc_write_json, .shows_warnings = true },
	{ .name = "folded", .write = mc_write_folded },
	{ .name = "callgrind", .write = mc_write_callgrind },
	{ .name = "pprof", .write = mc_write_pprof, .binary = true },
	{ .name = "html", .write = mc_write_html, .shows_warnings = true },
};

const struct mc_format *mc_format_find(const char *name, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (!name || !strcmp(name, formats[i].name))
			return &formats[i];
		g_string_append_printf(known, "%s%s", i ? ", " : "", formats[i].name);
	}
	mc_fail(error, "--format: unknown format '%s'; choose from %s", name, known->str);
	return NULL;
}
