/* SPDX-License-Identifier: MIT */
/* The page's rows, with the tables that they index. data.js describes the JSON. */
#ifndef MC_REPORT_PAGE_ROWS_H
#define MC_REPORT_PAGE_ROWS_H

#include "model/options.h"
#include "report/json.h"

/* Writes the members of a JSON object. "old" is NULL unless two profiles are compared. */
void mc_page_put_rows(const struct mc_profile *profile, const struct mc_profile *old,
		      const struct mc_options *options, FILE *out);

/* A name or a sentence as the page shows it. */
struct json_object *mc_page_string(const char *text);

/* As mc_json_put(), but with no "<", so that nothing in the data can end its element. */
void mc_page_put(const char *before, struct json_object *value, FILE *out);

#endif /* MC_REPORT_PAGE_ROWS_H */
