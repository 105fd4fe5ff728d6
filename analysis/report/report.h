/* SPDX-License-Identifier: MIT */
/* Writes a profile in the format that the options name, for both the sink and the commands. */
#ifndef MC_REPORT_REPORT_H
#define MC_REPORT_REPORT_H

#include <stdio.h>

#include "model/options.h"

/* Refuses bad options before anything is recorded or read. "out" is as for mc_report_write(). */
bool mc_report_check(const struct mc_options *options, FILE *out, GError **error);

/* Writes an explained profile to options->output, or to "out" if there is none. */
bool mc_report_write(const struct mc_profile *profile, const struct mc_options *options, FILE *out,
		     GError **error);

/* As mc_read_traces(), and explains the profile. */
struct mc_profile *mc_load_profile(const char *const *paths, const struct mc_options *options,
				   GError **error);

/* Loads, then writes. */
bool mc_report(const char *const *paths, const struct mc_options *options, FILE *out,
	       GError **error);

#endif /* MC_REPORT_REPORT_H */
