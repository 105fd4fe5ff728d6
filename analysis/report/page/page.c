// SPDX-License-Identifier: MIT
/* One page that needs no network: this folder's other files, and the JSON of data.js. */
#include <inttypes.h>

#include "analysis/report/page/files.h"
#include "common/names.h"
#include "explain/groups.h"
#include "report/export.h"

#define RANKED_FUNCTIONS 6

struct page {
	FILE *out;
	GString *text;
	struct mc_string_table strings;
	struct mc_string_table frames; /* as their JSON */
	struct mc_stack_tree calls;    /* the profiles' trees, as far as the rows use them */
	bool any_row;

	/* These change with the profile whose rows are being written. */
	struct mc_fold numbers; /* of its frames and nodes, in the tables above */
	const struct mc_profile *compared_with;
	bool old;
};

/* Printable, and with no "<", so that nothing in the data can end its element. */
static const char *quote(const char *text)
{
	GString *json = g_string_new(mc_json_string(mc_shown(text)));

	g_string_replace(json, "<", "\\u003c", 0);
	return mc_label_take(g_string_free(json, false));
}

static const char *comma(unsigned int index)
{
	return index ? "," : "";
}

static void put_metrics_and_kinds(const struct mc_profile *profile,
				  const struct mc_options *options, FILE *out)
{
	fputs("\"metrics\":[", out);
	for (int i = 0; i < MC_METRIC_COUNT; i++)
		fprintf(out,
			"%s{\"name\":\"%s\",\"title\":%s,\"unit\":\"%s\",\"adds\":%s,\"kinds\":%u}",
			comma(i), mc_metrics[i].name, quote(mc_metrics[i].title),
			mc_unit_names[mc_metrics[i].unit],
			mc_json_bool(mc_metrics[i].combine == MC_COMBINE_SUM), mc_metrics[i].kinds);
	fputs("],\n\"kinds\":[", out);
	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++) {
		uint64_t own_ns = 0;

		mc_for_each_row(row, profile->rows_of[kind])
			own_ns = mc_saturating_add(own_ns, row->own_ns);
		fprintf(out, "%s{\"name\":\"%s\",\"metric\":%d,\"ownNs\":%" PRIu64 "}", comma(kind),
			memcaller_kind_name(kind), mc_metric_for(profile, kind, options),
			MC_RANKED_KINDS & MC_KIND_BIT(kind) ? own_ns : 0);
	}
	fputc(']', out);
}

static void put_findings(const struct mc_profile *profile, FILE *out)
{
	for (unsigned int i = 0; i < profile->findings->len; i++) {
		const struct mc_finding *finding = mc_profile_finding(profile, i);

		fprintf(out, "%s{\"id\":%s,\"why\":%s,\"advice\":%s,\"stack\":[", comma(i),
			quote(finding->id), quote(finding->why), quote(finding->advice));
		mc_for_each_node(node, profile, finding->stack.node)
			fprintf(out, "%s%s", comma(node != finding->stack.node),
				quote(mc_frame_label(mc_node_frame(profile, node))));
		fputs("]}", out);
	}
}

static void put_recording(const char *key, const struct mc_profile *profile, FILE *out)
{
	g_autoptr(GPtrArray) remarks = mc_export_remarks(profile);
	const struct mc_timeline *timeline = &profile->timeline;

	fprintf(out, ",\n\"%s\":{\"command\":%s,\"complete\":%s,\"remarks\":[", key,
		quote(profile->command), mc_json_bool(profile->complete));
	for (unsigned int i = 0; i < remarks->len; i++)
		fprintf(out, "%s%s", comma(i), quote(remarks->pdata[i]));
	fputs("],\"warnings\":[", out);
	for (unsigned int i = 0; i < profile->warnings.count; i++)
		fprintf(out, "%s%s", comma(i), quote(profile->warnings.items[i].text));
	fputs("],\"findings\":[", out);
	put_findings(profile, out);
	fprintf(out, "],\"timeline\":{\"stepNs\":%" PRId64 ",\"heap\":[", timeline->width_ns);
	for (unsigned int i = 0; i < timeline->length; i++)
		fprintf(out, "%s%" PRIu64, comma(i), timeline->buckets[i].heap_bytes);
	fputs("],\"copied\":[", out);
	for (unsigned int i = 0; i < timeline->length; i++)
		fprintf(out, "%s%" PRIu64, comma(i),
			timeline->buckets[i].bytes[MEMCALLER_KIND_COPY]);
	fputs("]}}", out);
}

static uint32_t add_frame(struct page *page, const char *name, const char *full_name,
			  const char *place, enum mc_origin origin)
{
	return mc_string_id(&page->frames,
			    mc_label("[%u,%u,%u,%d]", mc_string_id(&page->strings, name),
				     mc_string_id(&page->strings, full_name),
				     mc_string_id(&page->strings, place), origin));
}

static uint32_t describe_frame(void *data, const struct mc_frame *frame)
{
	const char *name = mc_frame_name(frame, false);
	struct page *page = data;

	if (!page->compared_with)
		return add_frame(page, name, frame->function ?: name, mc_frame_place(frame, true),
				 frame->origin);
	/* Lines, parameters and offsets all change from one build to the next. */
	if (!frame->function &&
	    !(frame->module && mc_profile_has_build(page->compared_with, frame->module)))
		name = frame->module ? mc_file_name(frame->module->path) : "unknown code";
	return add_frame(page, name, name, "", MC_ORIGIN_USER);
}

static uint32_t caller_number(struct page *page, const struct mc_row *row)
{
	if (row->stack.node)
		return mc_fold_frame(&page->numbers, mc_row_caller(row));
	return add_frame(page, mc_caller_name(row, false), mc_caller_name(row, false), "",
			 MC_ORIGIN_RUNTIME);
}

static void append_numbers(GString *text, const uint64_t *numbers, size_t count)
{
	while (count && !numbers[count - 1])
		count--;
	g_string_append(text, ",[");
	for (size_t i = 0; i < count; i++)
		mc_append_number(text, comma(i), numbers[i]);
	g_string_append_c(text, ']');
}

static void put_row(struct page *page, const struct mc_row *row, uint32_t detail)
{
	struct mc_histogram sizes = mc_row_sizes(row->tags->profile, row);
	GString *text = g_string_truncate(page->text, 0);
	uint32_t op = mc_string_id(&page->strings, row->tags->op ?: "?"),
		 caller = caller_number(page, row);
	uint32_t call = mc_fold_node(&page->numbers, row->stack.node)
				?: mc_stack_tree_child(&page->calls, 0, caller);
	uint32_t numbers[] = { op, call, caller, detail, row->estimated, page->old, sizes.first };

	mc_append_number(text, page->any_row ? ",\n[" : "[", row->kind);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		mc_append_number(text, ",", numbers[i]);
	append_numbers(text, sizes.counts, sizes.length);
	append_numbers(text, row->metrics, MC_METRIC_COUNT);
	fputs(g_string_append_c(text, ']')->str, page->out);
	page->any_row = true;
}

/* Rows go out by their detail: the route that they took, or whose memory they touched. */
static void put_rows(struct page *page, const struct mc_profile *profile,
		     const struct mc_profile *compared_with)
{
	mc_fold_clear(&page->numbers);
	page->numbers = (struct mc_fold){ profile, describe_frame, mc_fold_into_tree, page,
					  .tree = &page->calls };
	page->compared_with = compared_with;
	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++) {
		bool owned = kind == MEMCALLER_KIND_FAULT || kind == MEMCALLER_KIND_ACCESS;
		enum mc_key key = owned ? MC_KEY_OWNER : MC_KEY_ROUTE;
		g_autoptr(GPtrArray) groups =
			mc_group_rows(profile->rows_of[kind], MC_ORDER(MC_METRIC_CALLS, key));

		mc_for_each(const struct mc_group, group, groups) {
			const char *label = mc_key_label(group->heaviest, key, false);
			uint32_t detail = mc_string_id(
				&page->strings, owned && !group->heaviest->owner.node ? "" : label);

			mc_for_each_row(row, group->rows)
				put_row(page, row, detail);
		}
	}
}

/* A click on a function leads to its costliest line, in the kind that costs it most. */
static void put_ranking(struct page *page, const struct mc_options *options)
{
	g_autoptr(GPtrArray) functions = mc_rank_by_time(page->numbers.profile, options);

	for (unsigned int i = 0; i < MIN(functions->len, RANKED_FUNCTIONS); i++) {
		struct mc_group *function = functions->pdata[i];
		struct mc_group *kind = mc_ranked_parts(function, MC_KEY_KIND)->pdata[0];
		const struct mc_group *line = mc_ranked_parts(kind, MC_KEY_LINE)->pdata[0];

		if (function->value)
			fprintf(page->out,
				"%s{\"name\":%s,\"place\":%s,\"ns\":%" PRIu64
				",\"kind\":\"%s\",\"caller\":%u}",
				comma(i),
				quote(mc_caller_name(function->heaviest, options->full_names)),
				quote(mc_ranked_place(function)), function->value,
				memcaller_kind_name(line->heaviest->kind),
				caller_number(page, line->heaviest));
	}
}

static void put_tables(const struct page *page, FILE *out)
{
	fputs(",\n\"calls\":[0,0", out);
	for (uint32_t call = 1; call < page->calls.count; call++) {
		mc_append_number(g_string_truncate(page->text, 0), ",",
				 page->calls.nodes[call].parent);
		mc_append_number(page->text, ",", page->calls.nodes[call].frame);
		fputs(page->text->str, out);
	}
	fputs("],\n\"frames\":[", out);
	for (uint32_t i = 0; i < page->frames.count; i++)
		fprintf(out, "%s%s", comma(i), page->frames.strings[i]);
	fputs("],\n\"strings\":[", out);
	for (uint32_t i = 0; i < page->strings.count; i++)
		fprintf(out, "%s%s", comma(i), quote(page->strings.strings[i]));
	fputc(']', out);
}

static void write_page(const struct mc_profile *profile, const struct mc_profile *old,
		       const struct mc_options *options, FILE *out)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct page page = { out, .text = text };

	fprintf(out, "%s<style>\n%s</style>\n%s", page_head, page_style, page_body);
	fputs("<script id=\"data\" type=\"application/json\">{", out);
	put_metrics_and_kinds(profile, options, out);
	put_recording("recording", profile, out);
	if (old)
		put_recording("oldRecording", old, out);
	mc_stack_tree_init(&page.calls);
	fputs(",\n\"rows\":[", out);
	put_rows(&page, profile, old);
	page.old = old;
	if (old)
		put_rows(&page, old, profile);
	fputs("],\n\"ranking\":[", out);
	if (!old)
		put_ranking(&page, options);
	fputc(']', out);
	put_tables(&page, out);
	fprintf(out, "}</script>\n<script>\n%s</script>\n", page_script);
	mc_fold_clear(&page.numbers);
	mc_stack_tree_clear(&page.calls);
	mc_string_table_clear(&page.frames);
	mc_string_table_clear(&page.strings);
}

void mc_write_html(const struct mc_profile *profile, const struct mc_options *options, FILE *out)
{
	write_page(profile, NULL, options, out);
}

/* The same page, with a differential flame graph. */
void mc_diff_write_html(const struct mc_diff *diff, const struct mc_options *options, FILE *out)
{
	write_page(diff->profiles[MC_NEW], diff->profiles[MC_OLD], options, out);
}
