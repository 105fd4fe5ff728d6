// SPDX-License-Identifier: MIT
#include "report/pipeline.h"

#include <string.h>
#include <unistd.h>

#include "explain/blame.h"
#include "explain/nesting.h"
#include "explain/noted.h"
#include "explain/select.h"
#include "explain/findings/findings.h"
#include "read/load.h"
#include "report/file.h"
#include "report/formats.h"
#include "common/names.h"
#include "report/text/text.h"

bool mc_pipeline_check(const struct mc_options *options, FILE *out, GError **error)
{
	const struct mc_format *format = mc_format_find(options->format, error);

	if (!format || !mc_select_check(options, error) || !mc_text_check(options, error) ||
	    !mc_findings_check(options, error))
		return false;
	if (format->binary && !options->output && isatty(fileno(out)))
		return mc_fail(error, "the %s format is binary: name a file with -o", format->name);
	if (options->sysroot && !g_file_test(options->sysroot, G_FILE_TEST_IS_DIR))
		return mc_fail(error, "--sysroot: %s is not a folder", options->sysroot);
	return mc_output_check(options->output, error);
}

bool mc_pipeline_analyse(struct mc_profile *profile, const struct mc_options *options,
			 GError **error)
{
	mc_profile_sort_rows(profile);
	mc_blame(profile, options);
	mc_find_nesting(profile);
	mc_time_noted_copies(profile);
	mc_select_stacks(profile, options);
	if (!mc_find(profile, options, error))
		return false;
	mc_select_kinds(profile, options);
	return true;
}

struct mc_profile *mc_load_profile(const char *const *paths, const struct mc_options *options,
				   GError **error)
{
	g_autoptr(mc_profile_t) profile = mc_read_traces(paths, options, error);

	return profile && mc_pipeline_analyse(profile, options, error) ? g_steal_pointer(&profile)
								       : NULL;
}

static void print_warnings(const struct mc_profile *profile)
{
	for (unsigned int i = 0; i < profile->warnings->len; i++) {
		g_autofree char *text = mc_printable(profile->warnings->pdata[i]);

		fprintf(stderr, "memcaller: warning: %s\n", text);
	}
}

bool mc_pipeline_write(const struct mc_profile *profile, const struct mc_options *options,
		       FILE *out, GError **error)
{
	const struct mc_format *format = mc_format_find(options->format, error);
	struct mc_output output;

	if (!format || !mc_output_open(&output, options->output, out, error))
		return false;
	if (!format->shows_warnings)
		print_warnings(profile);
	return mc_output_close(&output, format->write(profile, options, output.stream, error),
			       error);
}

bool mc_report(const char *const *paths, const struct mc_options *options, FILE *out,
	       GError **error)
{
	g_autoptr(mc_profile_t) profile = mc_load_profile(paths, options, error);

	return profile && mc_pipeline_write(profile, options, out, error);
}
