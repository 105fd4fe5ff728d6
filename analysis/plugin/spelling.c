// SPDX-License-Identifier: MIT
#include "plugin/spelling.h"

#include <string.h>

#include "report/report.h"

/* A quoted command keeps its own flags. */
#define COMMAND "['`](?:lttng|perf|memcaller) [^'`]*['`]"
#define FLAG "(?<![^ ('])--([a-z][a-z-]*)(?: ([0-9][0-9.]*(?:,[0-9.]*(?='))?|[a-z_]+))?"

static bool is_option(const char *name)
{
	for (const struct mc_option *option = mc_option_table; option->name; option++)
		if (!strcmp(name, option->name))
			return true;
	return false;
}

/* The word after a flag may as well be the rest of the sentence. */
static bool is_value(const char *word)
{
	return g_ascii_isdigit(*word) || mc_kind_find(word) >= 0 || mc_metric_find(word) >= 0;
}

static gboolean respell(const GMatchInfo *match, GString *result, void *unused G_GNUC_UNUSED)
{
	g_auto(GStrv) parts = g_match_info_fetch_all(match);
	const char *name = parts[1], *word = name ? parts[2] : NULL;

	if (!name || !is_option(name))
		g_string_append(result, parts[0]);
	else if (!word || !is_value(word))
		g_string_append_printf(result, "-p %s", parts[0] + strlen("--"));
	else
		g_string_append_printf(result, strchr(word, ',') ? "-p %s=\"%s\"" : "-p %s=%s",
				       name, word);
	return FALSE;
}

char *mc_spell_as_parameters(const char *text)
{
	g_autoptr(GRegex) flags = g_regex_new(COMMAND "|" FLAG, G_REGEX_RAW, 0, NULL);

	return g_regex_replace_eval(flags, text, -1, 0, 0, respell, NULL, NULL) ?: g_strdup(text);
}

static const char *spelled(struct mc_profile *profile, const char *text)
{
	g_autofree char *changed = mc_spell_as_parameters(text ?: "");

	return mc_profile_string(profile, changed);
}

void mc_spell_profile(struct mc_profile *profile)
{
	struct mc_warnings warnings = profile->warnings;

	profile->span_note = spelled(profile, profile->span_note);
	profile->warnings = (struct mc_warnings){ 0 };
	for (unsigned int i = 0; i < warnings.count; i++)
		mc_warn(&profile->warnings, warnings.items[i].id, warnings.items[i].lossy, "%s",
			spelled(profile, warnings.items[i].text) ?: "");
	mc_warnings_clear(&warnings);
	for (unsigned int i = 0; i < profile->findings->len; i++) {
		struct mc_finding *finding = mc_profile_finding(profile, i);

		finding->advice = spelled(profile, finding->advice);
	}
}
