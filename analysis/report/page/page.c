// SPDX-License-Identifier: MIT
/* One page that needs no network: this folder's other files, and the profile as JSON. */
#include "analysis/report/page/files.h"
#include "explain/groups.h"
#include "explain/labels.h"
#include "report/export.h"
#include "report/formats.h"
#include "report/page/rows.h"

static struct json_object *describe_metrics(void)
{
	struct json_object *array = json_object_new_array();

	for (const struct mc_metric_info *info = mc_metrics; info < mc_metrics + MC_METRIC_COUNT;
	     info++) {
		struct json_object *metric = json_object_new_object();

		mc_json_add(metric, "name", mc_json_string(info->name));
		mc_json_add(metric, "title", mc_json_string(info->title));
		mc_json_add(metric, "unit", mc_json_string(mc_unit_names[info->unit]));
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
			    json_object_new_int(mc_metric_for(profile, number, options)));
		json_object_array_add(array, kind);
	}
	return array;
}

static struct json_object *describe_finding(const struct mc_profile *profile,
					    const struct mc_finding *finding)
{
	struct json_object *object = json_object_new_object(), *stack = json_object_new_array();

	mc_for_each_node(node, profile, finding->stack.node) {
		g_autofree char *label = mc_frame_label(mc_node_frame(profile, node));

		json_object_array_add(stack, mc_page_string(label));
	}
	mc_json_add(object, "id", mc_page_string(finding->id));
	mc_json_add(object, "why", mc_page_string(finding->why));
	mc_json_add(object, "advice", mc_page_string(finding->advice));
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
	struct json_object *remarks = json_object_new_array(), *warnings = json_object_new_array();
	g_autoptr(GPtrArray) sentences = mc_export_remarks(profile);

	for (unsigned int i = 0; i < sentences->len; i++)
		json_object_array_add(remarks, mc_page_string(sentences->pdata[i]));
	for (unsigned int i = 0; i < profile->warnings.count; i++)
		json_object_array_add(warnings, mc_page_string(profile->warnings.items[i].text));
	for (unsigned int i = 0; i < profile->findings->len; i++)
		json_object_array_add(findings,
				      describe_finding(profile, mc_profile_finding(profile, i)));
	mc_json_add(object, "command", mc_page_string(profile->command));
	mc_json_add(object, "complete", json_object_new_boolean(profile->complete));
	mc_json_add(object, "remarks", remarks);
	mc_json_add(object, "warnings", warnings);
	mc_json_add(object, "findings", findings);
	mc_json_add(object, "timeline", describe_timeline(&profile->timeline));
	return object;
}

static void write_page(const struct mc_profile *profile, const struct mc_profile *old,
		       const struct mc_options *options, FILE *out)
{
	fprintf(out, "%s<style>\n%s</style>\n%s", page_head, page_style, page_body);
	fputs("<script id=\"data\" type=\"application/json\">", out);
	mc_page_put("{\"metrics\":", describe_metrics(), out);
	mc_page_put(",\n\"kinds\":", describe_kinds(profile, options), out);
	mc_page_put(",\n\"recording\":", describe_recording(profile), out);
	mc_page_put(",\n\"oldRecording\":", old ? describe_recording(old) : NULL, out);
	mc_page_put_rows(profile, old, options, out);
	fprintf(out, "}</script>\n<script>\n%s</script>\n", page_script);
}

bool mc_write_html(const struct mc_profile *profile, const struct mc_options *options, FILE *out,
		   GError **error G_GNUC_UNUSED)
{
	write_page(profile, NULL, options, out);
	return true;
}

/* The same page, with a differential flame graph. */
void mc_diff_write_html(const struct mc_diff *diff, const struct mc_options *options, FILE *out)
{
	write_page(diff->profiles[MC_NEW], diff->profiles[MC_OLD], options, out);
}
