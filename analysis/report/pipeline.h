/* SPDX-License-Identifier: MIT */
/* The steps from a profile as read to a written report, for both the sink and the commands. */
#ifndef MC_REPORT_PIPELINE_H
#define MC_REPORT_PIPELINE_H

#include <stdio.h>

#include "read/naming.h"

/* Refuses bad options before anything is recorded or read. "out" is as for mc_pipeline_write(). */
bool mc_pipeline_check(const struct mc_options *options, FILE *out, GError **error);

/* Adds what doesn't come from traces, then sorts, blames, filters and diagnoses. */
bool mc_pipeline_analyse(struct mc_profile *profile, struct mc_namer *namer,
			 const struct mc_options *options, GError **error);

/* Writes to options->output, or to "out" if there is none. */
bool mc_pipeline_write(const struct mc_profile *profile, const struct mc_options *options,
		       FILE *out, GError **error);

#endif /* MC_REPORT_PIPELINE_H */
