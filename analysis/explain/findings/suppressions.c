// SPDX-License-Identifier: MIT
/* Files of leaks that are known: a "leak:PATTERN" on each line. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/names.h"
#include "explain/explain.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define PREFIX "leak:"
#define LARGEST_FILE_MIB 4

/* The path may be a pipe or a device, so its size isn't known beforehand. */
static char *read_text(const char *path, GError **error)
{
	const size_t limit = LARGEST_FILE_MIB << 20;
	g_autoptr(GString) text = g_string_sized_new(limit + 1);
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text->str, 1, limit + 1, file) : 0;
	int failure = !file || ferror(file) ? errno : 0;

	if (file)
		fclose(file);
	if (failure)
		mc_fail(error, "cannot read %s: %s", path, g_strerror(failure));
	else if (size > limit)
		mc_fail(error, "%s is over the limit of %d MiB: give a shorter file, or several",
			path, LARGEST_FILE_MIB);
	else if (memchr(text->str, '\0', size))
		mc_fail(error, "%s holds NUL bytes, as UTF-16 does: save it as UTF-8", path);
	else
		return g_strndup(text->str, size);
	return NULL;
}

/* A pattern matches anywhere in a name, unless ^ or $ ties it to an end. */
static GPatternSpec *compile(const char *pattern)
{
	bool at_start = *pattern == '^', at_end = g_str_has_suffix(pattern + at_start, "$");
	int length = strlen(pattern) - at_start - at_end;
	g_autofree char *glob = g_strdup_printf("%s%.*s%s", at_start ? "" : "*", length,
						pattern + at_start, at_end ? "" : "*");
	g_autofree char *valid = mc_printable(glob);

	return g_pattern_spec_new(valid);
}

/* "race:f" has a type, and "std::f" has none. */
static bool has_type(const char *line)
{
	size_t length = strspn(line, G_CSET_a_2_z G_CSET_A_2_Z "_ ");

	return line[length] == ':' && line[length + 1] != ':';
}

static bool add_line(GPtrArray *patterns, char *line, GError **error)
{
	/* A comment starts the line or follows a space: "{lambda()#1}" is a name. */
	for (char *mark = strchr(line, '#'); mark; mark = strchr(mark + 1, '#')) {
		if (mark == line || g_ascii_isspace(mark[-1])) {
			*mark = '\0';
			break;
		}
	}
	if (!*g_strstrip(line))
		return true;
	if (!g_ascii_strncasecmp(line, PREFIX, strlen(PREFIX)))
		line = g_strchug(line + strlen(PREFIX));
	else if (has_type(line) || !strcmp(line, "{"))
		return mc_fail(error, "'%s' is not a leak: write leak:FUNCTION, FILE or MODULE",
			       line);
	if (!*line)
		return mc_fail(error, "a function, file or module must follow '" PREFIX "'");
	g_ptr_array_add(patterns, compile(line));
	return true;
}

static bool add_file(GPtrArray *patterns, const char *path, GError **error)
{
	g_autofree char *raw = read_text(path, error);
	g_autoptr(GString) text = g_string_new(raw);
	g_auto(GStrv) lines = NULL;

	if (!raw)
		return false;
	g_string_replace(text, BYTE_ORDER_MARK, "", 0);
	g_string_replace(text, NO_BREAK_SPACE, " ", 0);
	g_string_replace(text, "\r\n", "\n", 0);
	lines = g_strsplit_set(text->str, "\r\n", 0);
	for (size_t i = 0; lines[i]; i++) {
		if (!add_line(patterns, lines[i], error)) {
			g_prefix_error(error, "%s:%zu: ", path, i + 1);
			return false;
		}
	}
	return true;
}

GPtrArray *mc_suppressions_load(char *const *paths, GError **error)
{
	g_autoptr(GPtrArray) patterns =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_pattern_spec_free);

	for (; paths && *paths; paths++) {
		if (!add_file(patterns, *paths, error)) {
			g_prefix_error(error, "--suppressions: ");
			return NULL;
		}
	}
	return g_steal_pointer(&patterns);
}

static bool matches_any(const GPtrArray *patterns, const char *name)
{
	g_autofree char *valid = name ? mc_printable(name) : NULL;

	for (unsigned int i = 0; valid && i < patterns->len; i++)
		if (g_pattern_spec_match_string(patterns->pdata[i], valid))
			return true;
	return false;
}

uint32_t mc_is_suppressed(void *patterns, const struct mc_frame *frame)
{
	g_auto(GStrv) bare = mc_short_functions(frame->function ?: "");

	for (char **name = bare; *name; name++)
		if (matches_any(patterns, *name))
			return true;
	return matches_any(patterns, frame->function) || matches_any(patterns, frame->file) ||
	       matches_any(patterns, frame->module ? frame->module->path : NULL);
}
