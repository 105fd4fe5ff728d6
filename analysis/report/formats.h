/* SPDX-License-Identifier: MIT */
/* The output formats. A new one is a file, a declaration here and a row in formats.c. */
#ifndef MC_REPORT_FORMATS_H
#define MC_REPORT_FORMATS_H

#include <stdio.h>

#include "model/options.h"

/* The rows are filtered, blamed and sorted. The caller checks the stream for write errors. */
typedef bool mc_format_writer(const struct mc_profile *profile, const struct mc_options *options,
			      FILE *out, GError **error);

struct mc_format {
	const char *name;
	mc_format_writer *write;
	bool binary;	     /* never sent to a terminal */
	bool shows_warnings; /* if not, they go to standard error */
};

/* NULL names the default, which is the table's first. */
const struct mc_format *mc_format_find(const char *name, GError **error);

mc_format_writer mc_write_text;
mc_format_writer mc_write_json;
mc_format_writer mc_write_folded;
mc_format_writer mc_write_callgrind;
mc_format_writer mc_write_pprof;
mc_format_writer mc_write_html;

#endif /* MC_REPORT_FORMATS_H */
