// SPDX-License-Identifier: MIT
#include <string.h>
#include <unistd.h>

#include "explain/explain.h"
#include "read/load.h"
#include "report/export.h"

static const struct format {
	const char *name;
	mc_format_writer *write;
	bool binary;	/* never sent to a terminal */
	bool only_sums; /* it holds sums along stacks and nothing else: warnings go to stderr */
} formats[] = {
	{ "text", .write = mc_write_text },
	{ "json", .write = mc_write_json },
	{ "folded", mc_write_folded, .only_sums = true },
	{ "callgrind", mc_write_callgrind, .only_sums = true },
	{ "pprof", mc_write_pprof, .binary = true, .only_sums = true },
	{ "html", .write = mc_write_html },
};

/* NULL names the default, which is the table's first. */
static const struct format *find_format(const char *name, GError **error)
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

bool mc_report_check(const struct mc_options *options, FILE *out, GError **error)
{
	const struct format *format = find_format(options->format, error);

	if (!format || !mc_explain_check(options, error) || !mc_text_check(options, error))
		return false;
	if (format->only_sums && options->metric >= 0 && !mc_adds_up(options->metric))
		return mc_fail(
			error,
			"--metric %s doesn't add up along a stack, which the %s format needs: choose another metric, or the text or html format",
			mc_metrics[options->metric].name, format->name);
	if (format->binary && !options->output && isatty(fileno(out)))
		return mc_fail(error, "the %s format is binary: name a file with -o", format->name);
	if (options->sysroot && !g_file_test(options->sysroot, G_FILE_TEST_IS_DIR))
		return mc_fail(error, "--sysroot: %s is not a folder", options->sysroot);
	return mc_output_check(options->output, error);
}

bool mc_report_write(const struct mc_profile *profile, const struct mc_options *options, FILE *out,
		     GError **error)
{
	const struct format *format = find_format(options->format, error);
	struct mc_output output;

	if (!format || (options->list && !mc_text_can_list(profile, options->list, error)) ||
	    !mc_output_open(&output, options->output, out, error))
		return false;
	for (unsigned int i = 0; format->only_sums && i < profile->warnings.count; i++)
		mc_complain("warning: %s", mc_shown(profile->warnings.items[i].text));
	format->write(profile, options, output.stream);
	return mc_output_close(&output, error);
}

struct mc_profile *mc_load_profile(const char *const *paths, const struct mc_options *options,
				   GError **error)
{
	g_autoptr(mc_profile_t) profile = mc_read_traces(paths, options, error);

	return profile && mc_explain(profile, options, error) ? g_steal_pointer(&profile) : NULL;
}

bool mc_report(const char *const *paths, const struct mc_options *options, FILE *out,
	       GError **error)
{
	g_autoptr(mc_profile_t) profile = mc_load_profile(paths, options, error);

	return profile && mc_report_write(profile, options, out, error);
}
