// SPDX-License-Identifier: MIT
/* One page that needs no network: the files of page/, and the profile as JSON. */
#include "report/html.h"

#include <errno.h>
#include <stdlib.h>

#include "analysis/report/page-files.h"
#include "explain/labels.h"
#include "explain/select.h"
#include "report/export.h"
#include "report/formats.h"
#include "report/html-stacks.h"
#include "report/json.h"
#include "common/names.h"

static struct json_object *printable(const char *text)
{
	g_autofree char *shown = mc_printable(text ?: "");

	return mc_json_string(shown);
}

static struct json_object *sentences(const GPtrArray *texts)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; i < texts->len; i++)
		json_object_array_add(array, printable(texts->pdata[i]));
	return array;
}

static struct json_object *describe_metrics(void)
{
	static const char *const units[] = {
		[MC_UNIT_COUNT] = "count",
		[MC_UNIT_BYTES] = "bytes",
		[MC_UNIT_NS] = "ns",
		[MC_UNIT_CYCLES] = "cycles",
	};
	struct json_object *array = json_object_new_array();

	for (const struct mc_metric_info *info = mc_metrics; info < mc_metrics + MC_METRIC_COUNT;
	     info++) {
		struct json_object *metric = json_object_new_object();

		mc_json_add(metric, "name", mc_json_string(info->name));
		mc_json_add(metric, "title", mc_json_string(info->title));
		mc_json_add(metric, "unit", mc_json_string(units[info->unit]));
		mc_json_add(metric, "adds",
			    json_object_new_boolean(info->combine == MC_COMBINE_SUM));
		mc_json_add(metric, "kinds", json_object_new_int64(info->kinds));
		json_object_array_add(array, metric);
	}
	return array;
}

static struct json_object *describe_kinds(const struct mc_profile *profile,
					  const struct mc_options *options)
{
	struct json_object *array = json_object_new_array();

	for (int number = 0; number < MEMCALLER_KIND_COUNT; number++) {
		struct json_object *kind = json_object_new_object();

		mc_json_add(kind, "name", mc_json_string(memcaller_kind_name(number)));
		mc_json_add(kind, "metric",
			    json_object_new_int(mc_metric_in(profile, number, options)));
		json_object_array_add(array, kind);
	}
	return array;
}

static struct json_object *describe_finding(const struct mc_finding *finding)
{
	struct json_object *object = json_object_new_object(), *stack = json_object_new_array();

	for (uint32_t i = 0; finding->stack && i < finding->stack->depth; i++) {
		g_autofree char *label = mc_frame_label(finding->stack->frames[i]);

		json_object_array_add(stack, printable(label));
	}
	mc_json_add(object, "id", printable(finding->id));
	mc_json_add(object, "why", printable(finding->why));
	mc_json_add(object, "advice", printable(finding->advice));
	mc_json_add(object, "stack", stack);
	return object;
}

static struct json_object *describe_timeline(const struct mc_timeline *timeline)
{
	struct json_object *object = json_object_new_object();
	struct json_object *heap = json_object_new_array(), *copied = json_object_new_array();

	for (unsigned int i = 0; i < timeline->length; i++) {
		const struct mc_bucket *bucket = &timeline->buckets[i];

		json_object_array_add(heap, json_object_new_uint64(bucket->heap_bytes));
		json_object_array_add(copied,
				      json_object_new_uint64(bucket->bytes[MEMCALLER_KIND_COPY]));
	}
	mc_json_add(object, "stepNs", json_object_new_int64(timeline->width_ns));
	mc_json_add(object, "heap", heap);
	mc_json_add(object, "copied", copied);
	return object;
}

static struct json_object *describe_recording(const struct mc_profile *profile)
{
	struct json_object *object = json_object_new_object(), *findings = json_object_new_array();
	g_autoptr(GPtrArray) remarks = mc_export_remarks(profile);

	for (unsigned int i = 0; i < profile->findings->len; i++)
		json_object_array_add(findings, describe_finding(&g_array_index(
							profile->findings, struct mc_finding, i)));
	mc_json_add(object, "command", printable(profile->command));
	mc_json_add(object, "complete", json_object_new_boolean(profile->complete));
	mc_json_add(object, "remarks", sentences(remarks));
	mc_json_add(object, "warnings", sentences(profile->warnings));
	mc_json_add(object, "findings", findings);
	mc_json_add(object, "timeline", describe_timeline(&profile->timeline));
	return object;
}

static void write_data(const struct mc_profile *profile, const struct mc_profile *old_profile,
		       const struct mc_options *options, FILE *out)
{
	fputs("{\"metrics\":", out);
	mc_json_put(describe_metrics(), out);
	fputs(",\n\"kinds\":", out);
	mc_json_put(describe_kinds(profile, options), out);
	fputs(",\n\"recording\":", out);
	mc_json_put(describe_recording(profile), out);
	fputs(",\n\"oldRecording\":", out);
	mc_json_put(old_profile ? describe_recording(old_profile) : NULL, out);
	fputs(",\n", out);
	mc_html_write_stacks(profile, old_profile, out);
	fputs("}", out);
}

/* With no "<" in it, nothing in the data can end its element. */
static void write_without_markup(char *json, FILE *out)
{
	fputs(strsep(&json, "<"), out);
	while (json)
		fprintf(out, "\\u003c%s", strsep(&json, "<"));
}

bool mc_write_html_diff(FILE *out, const struct mc_profile *old_profile,
			const struct mc_profile *new_profile, const struct mc_options *options,
			GError **error)
{
	g_autofree char *json = NULL;
	size_t size;
	FILE *data = open_memstream(&json, &size);

	if (data)
		write_data(new_profile, old_profile, options, data);
	if (!data || (ferror(data) | fclose(data)))
		return mc_fail(error, "cannot build the page: %s", g_strerror(errno));
	fprintf(out, "%s<style>\n%s</style>\n%s", page_head, page_style, page_body);
	fputs("<script id=\"data\" type=\"application/json\">", out);
	write_without_markup(json, out);
	fprintf(out, "</script>\n<script>\n%s</script>\n", page_script);
	return true;
}

bool mc_write_html(const struct mc_profile *profile, const struct mc_options *options, FILE *out,
		   GError **error)
{
	return mc_write_html_diff(out, NULL, profile, options, error);
}
