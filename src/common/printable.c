/* SPDX-License-Identifier: MIT */
#include "common/printable.h"

#include <glib.h>
#include <stdbool.h>

/* Format characters include the ones that reverse the direction of text. */
static bool is_shown(gunichar character)
{
	GUnicodeType type = g_unichar_type(character);

	return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
	       type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *mc_printable(const char *text)
{
	GString *shown = g_string_new(NULL);

	while (*text) {
		gunichar character = g_utf8_get_char_validated(text, -1);

		if (g_unichar_validate(character) && is_shown(character)) {
			g_string_append_unichar(shown, character);
			text = g_utf8_next_char(text);
		} else {
			g_string_append_printf(shown, "\\x%02x", (unsigned char)*text++);
		}
	}
	return g_string_free(shown, FALSE);
}
