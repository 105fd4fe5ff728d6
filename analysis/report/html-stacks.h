/* SPDX-License-Identifier: MIT */
/* The page's rows, with the tables that they index. page/data.js describes the JSON. */
#ifndef MC_REPORT_HTML_STACKS_H
#define MC_REPORT_HTML_STACKS_H

#include <stdio.h>

#include "model/profile.h"

/* Writes the members of a JSON object. `old_profile` is NULL unless two are compared. */
void mc_html_write_stacks(const struct mc_profile *profile, const struct mc_profile *old_profile,
			  FILE *out);

#endif /* MC_REPORT_HTML_STACKS_H */
