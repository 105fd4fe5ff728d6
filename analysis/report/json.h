/* SPDX-License-Identifier: MIT */
/* Pieces of the JSON report, for other commands that write JSON. */
#ifndef MC_REPORT_JSON_H
#define MC_REPORT_JSON_H

#include <json-c/json_object.h>
#include <stdio.h>

#include "model/profile.h"

/* Bytes that aren't UTF-8 become U+FFFD. NULL gives JSON's null. */
struct json_object *mc_json_string(const char *text);

struct json_object *mc_json_frame(const struct mc_frame *frame);

/* The key must be a constant, and new to the object. Takes the value. */
void mc_json_add(struct json_object *object, const char *key, struct json_object *value);

/* The value on one line, with no control character, for g_free(). Releases the value. */
char *mc_json_text(struct json_object *value);
void mc_json_put(const char *before, struct json_object *value, FILE *out);

/* The members "warnings" and "diagnostics", each after a comma. */
void mc_json_put_warnings(const struct mc_warnings *warnings, FILE *out);

#endif /* MC_REPORT_JSON_H */
