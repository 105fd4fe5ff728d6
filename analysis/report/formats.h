/* SPDX-License-Identifier: MIT */
/* The output formats. A new one is a file, a declaration here and a row in report.c. */
#ifndef MC_REPORT_FORMATS_H
#define MC_REPORT_FORMATS_H

#include <stdio.h>

#include "explain/diff.h"

/* The profile has been explained. The caller checks the stream for write errors. */
typedef bool mc_format_writer(const struct mc_profile *profile, const struct mc_options *options,
			      FILE *out, GError **error);

mc_format_writer mc_write_text, mc_write_json, mc_write_folded, mc_write_callgrind, mc_write_pprof,
	mc_write_html;

/* Refuses bad values and mixtures of the text report's options. */
bool mc_text_check(const struct mc_options *options, GError **error);

typedef void mc_diff_writer(const struct mc_diff *diff, const struct mc_options *options,
			    FILE *out);

mc_diff_writer mc_diff_write_text, mc_diff_write_json, mc_diff_write_html;

#endif /* MC_REPORT_FORMATS_H */
