// SPDX-License-Identifier: MIT
#include "common/names.h"

#include <glib.h>
#include <string.h>

#define ELLIPSIS ".."

static bool is_word_character(char character)
{
	return g_ascii_isalnum(character) || character == '_';
}

/* The length of the operator's name that starts here, whose brackets pair with nothing, or 0. */
static size_t operator_length(const char *name, const char *at)
{
	/* The longest first. Template arguments may follow at once, as in "operator+<char>". */
	static const char *const symbols[] = {
		"<=>", "<<=", ">>=", "->*", "\"\" ", "()", "[]", "<<", ">>", "<=", ">=", "->", "++",
		"--",  "&&",  "||",  "==",  "!=",    "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
	};
	const char *end;

	if (!g_str_has_prefix(at, "operator") || (at > name && is_word_character(at[-1])))
		return 0;
	end = at + strlen("operator");
	if (*end == ' ')
		return end + strcspn(end, "(<") - at;
	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
		if (g_str_has_prefix(end, symbols[i]))
			return end + strlen(symbols[i]) - at;
	return *end && strchr("<>=+-*/%&|^!~,", *end) ? end + 1 - at : 0;
}

/* What follows the bracketed group that starts here, or NULL if it never closes. */
static const char *skip_group(const char *name, const char *at)
{
	int parentheses = 0, angles = 0;

	do {
		size_t length = g_str_has_prefix(at, "->") ? 2 : operator_length(name, at);

		if (!*at)
			return NULL;
		if (strchr("([", *at))
			parentheses++;
		else if (strchr(")]", *at))
			parentheses--;
		else if (!parentheses) /* Within parentheses, < and > may be comparisons. */
			angles += (*at == '<') - (*at == '>');
		at += length ? length : 1;
	} while (parentheses > 0 || angles > 0);
	return at;
}

static const char *skip_qualifiers(const char *at)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &", " noexcept" };

	for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
		if (g_str_has_prefix(at, qualifiers[i]))
			at += strlen(qualifiers[i]);
	return at;
}

static void drop_clone_suffix(char *name)
{
	static const char *const suffixes[] = { ".part.", ".isra.",	".constprop.", ".cold",
						".llvm.", ".lto_priv.", ".localalias" };

	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		char *found = strstr(name, suffixes[i]);

		if (found && found > name)
			*found = '\0';
	}
}

static bool append_bare_name(GString *bare, const char *name)
{
	const char *at = name;

	while (at && *at) {
		size_t length = operator_length(name, at);

		if (length) {
			g_string_append_len(bare, at, length);
			at += length;
		} else if (g_str_has_prefix(at, "(anonymous namespace)::")) {
			at += strlen("(anonymous namespace)::");
		} else if (g_str_has_prefix(at, "::<")) {
			/* Rust's "const_ptr::<impl *const T>::copy" and "copy::<u8>". */
			at = skip_group(name, at + 2);
		} else if (strchr("(<[", *at)) {
			bool parameters = *at == '(';

			at = skip_group(name, at);
			at = at && parameters ? skip_qualifiers(at) : at;
		} else if (*at == ' ') {
			/* Unless a group follows, all of that was the return type. */
			if (!strchr("(<[", *++at))
				g_string_truncate(bare, 0);
		} else {
			g_string_append_c(bare, *at++);
		}
	}
	return at && bare->len;
}

static char *shorten(const char *name)
{
	g_autoptr(GString) bare = g_string_new(NULL);

	/* Rust's "<T as Trait>::f" and Go's "p.(*T).f" keep their meaning in the brackets. */
	if (*name == '<' || strstr(name, ".(*") || !append_bare_name(bare, name))
		return g_strdup(name);
	drop_clone_suffix(bare->str);
	return g_strdup(bare->str);
}

char **mc_short_functions(const char *name)
{
	g_auto(GStrv) folded = g_strsplit(name, MC_FOLDED, 0);
	char **distinct = g_new0(char *, g_strv_length(folded) + 1), **end = distinct;

	for (char **each = folded; *each; each++) {
		g_autofree char *bare = shorten(*each);

		if (!g_strv_contains((const char *const *)distinct, bare))
			*end++ = g_steal_pointer(&bare);
	}
	return distinct;
}

char *mc_short_function(const char *name)
{
	g_auto(GStrv) names = NULL;

	if (!strstr(name, MC_FOLDED))
		return shorten(name);
	names = mc_short_functions(name);
	return g_strjoinv(MC_FOLDED, names);
}

bool mc_has_parameters(const char *name)
{
	const char *last = strrchr(name, ')');

	return last && !strpbrk(last, ">:");
}

static size_t character_width(const char *at)
{
	gunichar character = g_utf8_get_char(at);

	return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

size_t mc_text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += character_width(text);
	return width;
}

char *mc_elide(const char *text, size_t width)
{
	size_t left = mc_text_width(text), used = 0, room;
	const char *head = text, *tail;

	if (left <= width)
		return g_strdup(text);
	if (width <= strlen(ELLIPSIS))
		return g_strndup(ELLIPSIS, width);
	room = width - strlen(ELLIPSIS);
	/* The end of a name or a path tells more than its start. */
	for (; used + character_width(head) <= room / 3; head = g_utf8_next_char(head))
		used += character_width(head);
	for (tail = head; left > room; tail = g_utf8_next_char(tail))
		left -= character_width(tail);
	return g_strdup_printf("%.*s" ELLIPSIS "%s", (int)(head - text), text, tail);
}

char *mc_elide_name(const char *text, size_t width)
{
	const char *scope = strstr(text, "::"), *name = scope;

	if (!scope || mc_text_width(text) <= width)
		return mc_elide(text, width);
	while (name > text && name[-1] != ' ')
		name--;
	for (; scope && scope < name + strcspn(name, " "); scope = strstr(scope + 2, "::")) {
		g_autofree char *inner =
			g_strdup_printf("%.*s" ELLIPSIS "%s", (int)(name - text), text, scope + 2);

		if (mc_text_width(inner) <= width)
			return g_steal_pointer(&inner);
	}
	return mc_elide(text, width);
}

const char *mc_file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

bool mc_contains_any(const char *text, const char *const *parts)
{
	for (; text && *parts; parts++)
		if (strstr(text, *parts))
			return true;
	return false;
}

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
