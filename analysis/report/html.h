/* SPDX-License-Identifier: MIT */
#ifndef MC_REPORT_HTML_H
#define MC_REPORT_HTML_H

#include <stdio.h>

#include "model/options.h"

/* The page of mc_write_html(), with a differential flame graph. Both profiles are analysed. */
bool mc_write_html_diff(FILE *out, const struct mc_profile *old_profile,
			const struct mc_profile *new_profile, const struct mc_options *options,
			GError **error);

#endif /* MC_REPORT_HTML_H */
