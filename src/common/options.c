/* SPDX-License-Identifier: MIT */
#include "common/options.h"

#include <math.h>
#include <string.h>

#include "common/metrics.h"

struct scale {
	const char *spellings[4];
	double factor;
};

struct binding {
	const struct mc_option *table;
	void *values;
};

static double parse_scaled(const char *text, const struct scale *scales)
{
	char *end;
	double value = g_ascii_strtod(text, &end);
	g_autofree char *suffix = g_strstrip(g_ascii_strdown(end, -1));

	while (scales->factor && !g_strv_contains(scales->spellings, suffix))
		scales++;
	value *= scales->factor ?: NAN;
	return end != text && value >= 0 && isfinite(value) ? value : NAN;
}

double mc_parse_number(const char *text, const char *optional_suffix)
{
	return parse_scaled(text, (struct scale[2]){ { { "", optional_suffix }, 1 } });
}

double mc_parse_bytes(const char *text)
{
	static const struct scale scales[5] = {
		{ { "", "b" }, 1 },
		{ { "k", "kb", "kib" }, 0x1p10 },
		{ { "m", "mb", "mib" }, 0x1p20 },
		{ { "g", "gb", "gib" }, 0x1p30 },
	};

	return parse_scaled(text, scales);
}

double mc_parse_duration(const char *text)
{
	static const struct scale scales[5] = {
		{ { "", "ns" }, 1 }, { { "us" }, 1e3 }, { { "ms" }, 1e6 }, { { "s" }, 1e9 }
	};

	return parse_scaled(text, scales);
}

bool mc_parse_int(const char *text, int least, int most, int *number, GError **error)
{
	guint64 value;

	if (!g_ascii_string_to_unsigned(text, 10, least, most, &value, NULL))
		return mc_fail(error, "'%s' is not a whole number from %d to %d", text, least,
			       most);
	*number = value;
	return true;
}

static bool parse_string(void *field, const char *text, GError **error)
{
	if (!*text)
		return mc_fail(error, "the value is empty");
	g_free(*(char **)field);
	*(char **)field = g_strdup(text);
	return true;
}

static void clear_string(void *field)
{
	g_clear_pointer((char **)field, g_free);
}

static bool parse_strings(void *field, const char *text, GError **error G_GNUC_UNUSED)
{
	char ***list = field;
	size_t length = *list ? g_strv_length(*list) : 0;

	*list = g_renew(char *, *list, length + 2);
	(*list)[length] = g_strdup(text);
	(*list)[length + 1] = NULL;
	return true;
}

static void clear_strings(void *field)
{
	g_clear_pointer((char ***)field, g_strfreev);
}

static bool parse_flag(void *field, const char *text, GError **error)
{
	*(bool *)field = !strcmp(text, "true");
	return *(bool *)field || !strcmp(text, "false") || mc_fail(error, "give true or false");
}

static bool parse_count(void *field, const char *text, GError **error)
{
	return mc_parse_int(text, 0, G_MAXINT, field, error);
}

static bool parse_size(void *field, const char *text, GError **error)
{
	double bytes = mc_parse_bytes(text);

	if (!(bytes >= 1 && bytes <= 0x1p40))
		return mc_fail(error, "'%s' is not a size from 1 to 1024G, such as 512K", text);
	*(uint64_t *)field = bytes;
	return true;
}

static bool parse_kinds(void *field, const char *text, GError **error)
{
	g_auto(GStrv) names = g_strsplit(*text ? text : ",", ",", 0);

	for (char **name = names; *name; name++) {
		int kind = mc_kind_find(g_strstrip(*name));

		if (kind < 0)
			return mc_fail(error,
				       "unknown kind '%s'; choose from copy, fill, heap, map, io, "
				       "fault, kernel and access",
				       *name);
		*(unsigned int *)field |= MC_KIND_BIT(kind);
	}
	return true;
}

const struct mc_option_type mc_string_type = { parse_string, clear_string };
const struct mc_option_type mc_strings_type = { parse_strings, clear_strings };
const struct mc_option_type mc_flag_type = { parse_flag, NULL };
const struct mc_option_type mc_count_type = { parse_count, NULL };
const struct mc_option_type mc_size_type = { parse_size, NULL };
const struct mc_option_type mc_kinds_type = { parse_kinds, NULL };

bool mc_option_set(const struct mc_option *table, void *values, const char *name, const char *text,
		   GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (const struct mc_option *option = table; option->name; option++) {
		g_string_append_printf(known, "%s%s", known->len ? ", " : "", option->name);
		if (strcmp(name, option->name) != 0)
			continue;
		if (option->type->parse((char *)values + option->offset, text, error))
			return true;
		g_prefix_error(error, "--%s: ", name);
		return false;
	}
	return mc_fail(error, "unknown option '%s'; choose from %s", name, known->str);
}

void mc_option_clear(const struct mc_option *table, void *values)
{
	for (const struct mc_option *option = table; values && option->name; option++) {
		if (option->type->clear)
			option->type->clear((char *)values + option->offset);
	}
}

static gboolean take_flag(const char *spelling, const char *text, void *data, GError **error)
{
	const struct binding *binding = data;
	const char *name = spelling + 2;

	for (const struct mc_option *option = binding->table; option->name; option++) {
		if (spelling[1] == option->letter)
			name = option->name;
	}
	return mc_option_set(binding->table, binding->values, name, text ?: "true", error);
}

GOptionGroup *mc_option_group(const struct mc_option *table, void *values, const char *title,
			      const char *const *names, bool listed)
{
	const struct binding binding = { table, values };
	g_autofree char *heading =
		g_strdup_printf("%c%s options:", g_ascii_toupper(*title), title + 1);
	g_autofree char *help = g_strdup_printf("Show the %s's options", title);
	GOptionGroup *group = g_option_group_new(title, heading, help,
						 g_memdup2(&binding, sizeof(binding)), g_free);

	for (const struct mc_option *option = table; option->name; option++) {
		/* As file names, values pass as bytes whatever the locale. */
		int flags = option->argument ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG;
		GOptionEntry entries[2] = {
			{ option->name, option->letter, flags, G_OPTION_ARG_CALLBACK, take_flag,
			  option->help, option->argument },
		};

		if ((names && g_strv_contains(names, option->name)) == listed)
			g_option_group_add_entries(group, entries);
	}
	return group;
}

bool mc_parse_options(GOptionContext *context, int *argc, char ***argv)
{
	g_autoptr(GError) error = NULL;

	if (g_option_context_parse(context, argc, argv, &error))
		return true;
	mc_complain("%s. See '%s --help'.", error->message, g_get_prgname());
	return false;
}
