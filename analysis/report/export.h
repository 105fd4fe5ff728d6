/* SPDX-License-Identifier: MIT */
/* What the exports share. No text that they return is to be freed. */
#ifndef MC_REPORT_EXPORT_H
#define MC_REPORT_EXPORT_H

#include "explain/labels.h"
#include "model/fold.h"
#include "report/formats.h"

/* One metric of one kind. Other tools add values up, so kinds must not share a column. */
struct mc_column {
	enum memcaller_kind kind;
	enum mc_metric metric;
};

/*
 * A struct mc_column for --metric, or else for every metric that adds up, of each kind that has
 * rows. Never empty, and the best default comes first. NULL if --metric can't be exported.
 */
GArray *mc_export_columns(const struct mc_profile *profile, const struct mc_options *options,
			  GError **error);

/* Such as "copy_bytes". */
const char *mc_column_name(const struct mc_column *column);

static inline uint64_t mc_column_value(const struct mc_column *column, const struct mc_row *row)
{
	return row->kind == column->kind ? row->metrics[column->metric] : 0;
}

/* Whether the row has anything in any of the columns. */
bool mc_export_wants(const GArray *columns, const struct mc_row *row);

/* The text made printable, or "" for NULL. */
const char *mc_shown(const char *text);

/* The printable full name of the function, or else "module+0x1234". */
const char *mc_export_frame_name(const struct mc_frame *frame);

/* What stands for the callers of a row whose stack is empty. */
const char *mc_export_no_stack_name(const struct mc_row *row);

/* Printable sentences on how far the numbers can be trusted. */
GPtrArray *mc_export_remarks(const struct mc_profile *profile);

/* As "%s%llu" would, in a fraction of the time. */
void mc_append_number(GString *text, const char *before, uint64_t number);

/* A string as JSON, with no control character, or "null". Bytes that aren't UTF-8 become U+FFFD. */
const char *mc_json_string(const char *text);

static inline const char *mc_json_bool(bool value)
{
	return value ? "true" : "false";
}

void mc_json_put_frame(const struct mc_frame *frame, FILE *out);

/* The members "warnings" and "diagnostics", each after a comma. */
void mc_json_put_warnings(const struct mc_warnings *warnings, FILE *out);

#endif /* MC_REPORT_EXPORT_H */
