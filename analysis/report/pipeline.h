/* SPDX-License-Identifier: MIT */
/* The steps from a profile as read to a written report, for both the sink and the commands. */
#ifndef MC_REPORT_PIPELINE_H
#define MC_REPORT_PIPELINE_H

#include <stdio.h>

#include "model/options.h"

/* Refuses bad options before anything is recorded or read. "out" is as for mc_pipeline_write(). */
bool mc_pipeline_check(const struct mc_options *options, FILE *out, GError **error);

/* Sorts, blames, filters and diagnoses. */
bool mc_pipeline_analyse(struct mc_profile *profile, const struct mc_options *options,
			 GError **error);

/* Runs mc_read_traces(), then mc_pipeline_analyse(). */
struct mc_profile *mc_load_profile(const char *const *paths, const struct mc_options *options,
				   GError **error);

/* Writes to options->output, or to "out" if there is none. */
bool mc_pipeline_write(const struct mc_profile *profile, const struct mc_options *options,
		       FILE *out, GError **error);

/* Loads, then writes. */
bool mc_report(const char *const *paths, const struct mc_options *options, FILE *out,
	       GError **error);

#endif /* MC_REPORT_PIPELINE_H */
