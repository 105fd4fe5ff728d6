/* SPDX-License-Identifier: MIT */
/* What the exports share. No text that they return is to be freed. */
#ifndef MC_REPORT_EXPORT_H
#define MC_REPORT_EXPORT_H

#include "explain/labels.h"
#include "model/fold.h"
#include "report/report.h"

/* One metric of one kind. Other tools add values up, so kinds must not share a column. */
struct mc_column {
	enum memcaller_kind kind;
	enum mc_metric metric;
};

struct mc_columns {
	struct mc_column items[MEMCALLER_KIND_COUNT * MC_METRIC_COUNT];
	unsigned int count;
};

/* For --metric, or else all that add up, of each kind with rows. The best default is first. */
struct mc_columns mc_export_columns(const struct mc_profile *profile,
				    const struct mc_options *options);

/* Such as "copy_bytes". */
const char *mc_column_name(const struct mc_column *column);

static inline uint64_t mc_column_value(const struct mc_column *column, const struct mc_row *row)
{
	return row->kind == column->kind ? row->metrics[column->metric] : 0;
}

/* Whether the row has anything in any of the columns. */
bool mc_export_wants(const struct mc_columns *columns, const struct mc_row *row);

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

#endif /* MC_REPORT_EXPORT_H */
