// SPDX-License-Identifier: MIT
/* The report and the diff that docs/json.md describes. Each is written as it goes. */
#include <inttypes.h>
#include <json-c/json_object.h>
#include <string.h>

#include "report/export.h"

#define JSON_FORMAT 1
#define DIFF_FORMAT 1

struct writer {
	const struct mc_profile *profile;
	GString *text; /* a row or a finding */
	/* Frames are numbered as they are first used, so the order of the input doesn't show. */
	GPtrArray *frames;
	struct frame_number {
		uint8_t length; /* 0 until the frame is used */
		char text[15];	/* ends with a comma */
	} * numbers;
	struct tags_text {
		const char *start, *end; /* of each row with these tags */
	} * by_tags;
};

const char *mc_json_string(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text ?: "", -1);
	struct json_object *value = text ? json_object_new_string(valid) : NULL;
	GString *safe = g_string_new(NULL);
	const char *mark;

	text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
	/* JSON lets DEL and the C1 controls through, but a terminal would act on them. */
	while ((mark = strpbrk(text, "\x7f\xc2"))) {
		g_string_append_len(safe, text, mark - text);
		g_string_append_printf(safe, "\\u%04x", g_utf8_get_char(mark));
		text = g_utf8_next_char(mark);
	}
	g_string_append(safe, text);
	json_object_put(value);
	return mc_label_take(g_string_free(safe, false));
}

/* What comes before an element of a list that has one to a line. */
static const char *line_start(unsigned int index)
{
	return index ? ",\n" : "\n";
}

/* The members "warnings" and "diagnostics", each after a comma. */
static void put_warnings(const struct mc_warnings *warnings, FILE *out)
{
	const struct mc_warning *items = warnings->items;

	fputs(",\n\"warnings\":[", out);
	for (unsigned int i = 0; i < warnings->count; i++)
		fprintf(out, "%s%s", line_start(i), mc_json_string(items[i].text));
	fputs("],\n\"diagnostics\":[", out);
	for (unsigned int i = 0; i < warnings->count; i++)
		fprintf(out, "%s{\"id\":%s,\"lossy\":%s,\"text\":%s}", line_start(i),
			mc_json_string(items[i].id), mc_json_bool(items[i].lossy),
			mc_json_string(items[i].text));
	fputc(']', out);
}

static void put_frame(const struct mc_frame *frame, FILE *out)
{
	fprintf(out, "{\"function\":%s,\"file\":%s,\"line\":", mc_json_string(frame->function),
		mc_json_string(frame->file));
	if (frame->line)
		fprintf(out, "%u", frame->line);
	fprintf(out, "%s,\"inlined\":%s,\"module\":%s,\"offset\":%" PRIu64,
		frame->line ? "" : "null", mc_json_bool(frame->inlined),
		mc_json_string(frame->module ? frame->module->path : NULL), frame->offset);
	if (frame->module && frame->module->build_id)
		fprintf(out, ",\"build_id\":%s", mc_json_string(frame->module->build_id));
	fputc('}', out);
}

static const struct frame_number *number_of(struct writer *writer, uint32_t node)
{
	struct frame_number *number = &writer->numbers[mc_node_frame_id(writer->profile, node)];

	if (!number->length) {
		number->length =
			g_snprintf(number->text, sizeof(number->text), "%u,", writer->frames->len);
		g_ptr_array_add(writer->frames, (void *)mc_node_frame(writer->profile, node));
	}
	return number;
}

/* Stacks are most of a report, so each frame takes just one copy of a fixed size. */
static void append_stack(struct writer *writer, const char *before, struct mc_stack stack)
{
	GString *text = g_string_append(writer->text, before);
	size_t end = text->len;

	mc_for_each_node(node, writer->profile, stack.node) {
		const struct frame_number *number = number_of(writer, node);

		if (end + sizeof(number->text) > text->len)
			g_string_set_size(text, 2 * end + sizeof(number->text));
		memcpy(text->str + end, number->text, sizeof(number->text));
		end += number->length;
	}
	g_string_append_c(g_string_truncate(text, end - (stack.node != 0)), ']');
}

static void append_frame(struct writer *writer, const char *before, uint32_t node)
{
	const struct frame_number *number = node ? number_of(writer, node) : NULL;

	g_string_append(writer->text, before);
	g_string_append_len(writer->text, number ? number->text : "null",
			    number ? number->length - 1 : -1);
}

static void append_counts(struct writer *writer, const struct mc_row *row)
{
#define KEY(id, name, ...) ",\"" #name "\":",
	static const char *const keys[] = { MEMCALLER_METRICS(KEY) };
	struct mc_histogram sizes = mc_row_sizes(writer->profile, row);
	const char *before = ",\"sizes\":[[";

	for (int metric = 0; metric < MC_METRIC_COUNT; metric++) {
		if (metric <= MC_METRIC_MAX_NS ||
		    mc_metrics[metric].kinds & MC_KIND_BIT(row->kind) ||
		    (mc_metrics[metric].combine == MC_COMBINE_QUADRATURE && row->estimated))
			mc_append_number(writer->text, keys[metric], row->metrics[metric]);
	}
	for (unsigned int i = 0; i < sizes.length; i++) {
		if (!sizes.counts[i])
			continue;
		mc_append_number(writer->text, before, mc_bucket_floor(sizes.first + i));
		mc_append_number(writer->text, ",", sizes.counts[i]);
		before = "],[";
	}
	g_string_append(writer->text, sizes.length ? "]]" : "");
}

static void append_if_known(GString *text, const char *key, const char *value)
{
	if (value)
		g_string_append_printf(text, ",\"%s\":%s", key, mc_json_string(value));
}

/* A row's key has only the host, process and thread that --sort keeps it apart by. */
static const char *last_members(const struct mc_tags *key)
{
	GString *text = g_string_new(NULL);

	if (key->kind == MEMCALLER_KIND_ACCESS)
		g_string_printf(
			text,
			",\"level\":%s,\"snoop\":%s,\"tlb\":%s,\"locked\":%s,\"data_symbol\":%s,"
			"\"data_object\":%s",
			mc_json_string(key->level), mc_json_string(key->snoop),
			mc_json_string(key->tlb), mc_json_bool(key->locked),
			mc_json_string(key->data_symbol), mc_json_string(key->data_object));
	append_if_known(text, "scope", key->scope);
	g_string_append(text, key->estimated ? ",\"estimated\":true" : "");
	g_string_append(text, key->overflow ? ",\"overflow\":true" : "");
	append_if_known(text, "host", key->host);
	if (key->process)
		g_string_append_printf(text, ",\"process\":%u,\"pid\":%d", key->process->id,
				       key->process->pid);
	if (key->thread)
		g_string_append_printf(text, ",\"tid\":%d", key->thread->tid);
	append_if_known(text, "thread", key->thread ? key->thread->name : NULL);
	return mc_label_take(g_string_free(g_string_append_c(text, '}'), false));
}

static void append_row(struct writer *writer, const struct mc_row *row)
{
	static const char *const cuts[] = { NULL, "depth", "no-rule", "no-module", "unreadable" };
	struct tags_text *tags = &writer->by_tags[row->tags->key->id];

	if (!tags->start) {
		tags->start =
			mc_label("{\"kind\":\"%s\",\"op\":%s,\"stack\":[",
				 memcaller_kind_name(row->kind), mc_json_string(row->tags->op));
		tags->end = last_members(row->tags->key);
	}
	append_stack(writer, tags->start, row->stack);
	append_frame(writer, ",\"blame\":", row->blame);
	append_frame(writer, ",\"caller\":", row->caller);
	append_counts(writer, row);
	if (row->kind == MEMCALLER_KIND_FAULT || row->kind == MEMCALLER_KIND_ACCESS)
		append_stack(writer, ",\"owner\":[", row->owner);
	if (row->stack.end)
		g_string_append_printf(writer->text, ",\"cut\":\"%s\"",
				       cuts[MIN(row->stack.end, G_N_ELEMENTS(cuts) - 1)]);
	g_string_append(writer->text, tags->end);
}

static void put_rows_and_findings(struct writer *writer, FILE *out)
{
	g_autoptr(GPtrArray) rows = mc_sorted_rows(writer->profile);

	fputs(",\n\"rows\":[", out);
	for (unsigned int i = 0; i < rows->len && !ferror(out); i++) {
		g_string_assign(writer->text, line_start(i));
		append_row(writer, rows->pdata[i]);
		fwrite(writer->text->str, 1, writer->text->len, out);
	}
	fputs("],\n\"findings\":[", out);
	for (unsigned int i = 0; i < writer->profile->findings->len; i++) {
		const struct mc_finding *finding = mc_profile_finding(writer->profile, i);

		g_string_printf(writer->text, "%s{\"id\":\"%s\",\"kind\":\"%s\"", line_start(i),
				finding->id, memcaller_kind_name(finding->kind));
		append_stack(writer, ",\"stack\":[", finding->stack);
		fprintf(out, "%s,\"why\":%s,\"try\":%s}", writer->text->str,
			mc_json_string(finding->why), mc_json_string(finding->advice));
	}
	fputs("],\n\"frames\":[", out);
	for (unsigned int i = 0; i < writer->frames->len; i++) {
		fputs(line_start(i), out);
		put_frame(writer->frames->pdata[i], out);
	}
	fputc(']', out);
}

static void put_processes(const struct mc_profile *profile, FILE *out)
{
	fputs(",\n\"processes\":[", out);
	mc_for_each(const struct mc_process, process, profile->processes)
		fprintf(out,
			"%s{\"pid\":%d,\"parent_pid\":%d,\"path\":%s,\"host\":%s,\"machine\":%s,\"ended\":%s}",
			line_start(process->id), process->pid, process->parent_pid,
			mc_json_string(process->path), mc_json_string(process->host),
			mc_json_string(process->machine), mc_json_bool(process->ended));
	fputc(']', out);
}

static void put_timeline(const struct mc_timeline *timeline, FILE *out)
{
	fputs(",\n\"timeline\":[", out);
	for (unsigned int i = 0; i < timeline->length; i++) {
		const struct mc_bucket *bucket = &timeline->buckets[i];

		fprintf(out,
			"%s{\"begin_ns\":%" PRId64 ",\"width_ns\":%" PRId64
			",\"heap_bytes\":%" PRIu64 ",\"bytes\":{",
			line_start(i), timeline->start_ns + i * timeline->width_ns,
			timeline->width_ns, bucket->heap_bytes);
		for (int kind = 0, written = 0; kind < MEMCALLER_KIND_COUNT; kind++)
			if (bucket->bytes[kind])
				fprintf(out, "%s\"%s\":%" PRIu64, written++ ? "," : "",
					memcaller_kind_name(kind), bucket->bytes[kind]);
		fputs("}}", out);
	}
	fputc(']', out);
}

void mc_write_json(const struct mc_profile *profile, const struct mc_options *options G_GNUC_UNUSED,
		   FILE *out)
{
	g_autofree struct frame_number *numbers = mc_side_table(profile->frames, sizeof(*numbers));
	g_autofree struct tags_text *by_tags = mc_side_table(profile->tags, sizeof(*by_tags));
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GPtrArray) frames = g_ptr_array_new();

	fprintf(out, "{\"format\":%d,\n\"complete\":%s,\n\"exact\":%s", JSON_FORMAT,
		mc_json_bool(profile->complete), mc_json_bool(profile->exact));
	fprintf(out,
		",\n\"lost_events\":%" PRIu64 ",\n\"sample_bytes\":%" PRIu64 ",\n\"command\":%s",
		profile->lost_events, profile->sample_bytes, mc_json_string(profile->command));
	fprintf(out,
		",\n\"span\":{\"begin_ns\":%" PRIu64 ",\"end_ns\":%" PRIu64
		",\"partial\":%s,\"note\":%s}",
		profile->begin_ns, profile->end_ns, mc_json_bool(profile->partial),
		mc_json_string(profile->span_note));
	put_warnings(&profile->warnings, out);
	put_processes(profile, out);
	put_rows_and_findings(&(struct writer){ profile, text, frames, numbers, by_tags }, out);
	put_timeline(&profile->timeline, out);
	fputs("}\n", out);
}

struct diff_writer {
	const struct mc_diff *diff;
	GPtrArray *names; /* by GQuark, as JSON */
	GString *text;
	FILE *out;
};

static void put_values(const struct mc_change *change, FILE *out)
{
	fprintf(out, ",\"status\":\"%s\",\"old\":%" PRIu64 ",\"new\":%" PRIu64 ",\"estimated\":%s",
		mc_change_status(change), change->values[MC_OLD], change->values[MC_NEW],
		mc_json_bool(change->estimated));
}

static const char *name_of(struct diff_writer *writer, GQuark name)
{
	if (name >= writer->names->len)
		g_ptr_array_set_size(writer->names, name + 1);
	if (!writer->names->pdata[name])
		writer->names->pdata[name] =
			(void *)mc_json_string(mc_shown(g_quark_to_string(name)));
	return writer->names->pdata[name];
}

static void put_stack(struct diff_writer *writer, const struct mc_change *stack)
{
	const struct mc_stack_node *nodes = writer->diff->stacks.nodes;

	g_string_assign(writer->text, "{\"stack\":[");
	for (uint32_t node = stack->stack; node; node = nodes[node].parent) {
		g_string_append(writer->text, name_of(writer, nodes[node].frame));
		g_string_append_c(writer->text, nodes[node].parent ? ',' : ']');
	}
	fputs(writer->text->str, writer->out);
	put_values(stack, writer->out);
}

/* Each writer of a part leaves its object open. */
static void put_parts(struct diff_writer *writer, const char *key, const struct mc_change *whole,
		      void (*put)(struct diff_writer *, const struct mc_change *))
{
	const GPtrArray *parts = mc_change_parts(writer->diff, whole);

	fprintf(writer->out, ",\"%s\":[", key);
	for (unsigned int i = 0; i < parts->len; i++) {
		put(writer, parts->pdata[i]);
		fputs(i + 1 < parts->len ? "}," : "}", writer->out);
	}
	fputc(']', writer->out);
}

static void put_caller(struct diff_writer *writer, const struct mc_change *caller)
{
	const struct mc_frame *frame = mc_row_caller(caller->row);

	fprintf(writer->out, "{\"caller\":%s", mc_json_string(caller->name));
	put_values(caller, writer->out);
	fprintf(writer->out, ",\"failed\":%s,\"frame\":%s", mc_json_bool(caller->fails),
		frame ? "" : "null");
	if (frame)
		put_frame(frame, writer->out);
	put_parts(writer, "stacks", caller, put_stack);
}

static void put_kind(struct diff_writer *writer, const struct mc_change *kind)
{
	fprintf(writer->out, "{\"kind\":\"%s\"", kind->name);
	put_values(kind, writer->out);
	fprintf(writer->out, ",\"failed\":%s", mc_json_bool(kind->fails));
	put_parts(writer, "callers", kind, put_caller);
}

void mc_diff_write_json(const struct mc_diff *diff, const struct mc_options *options G_GNUC_UNUSED,
			FILE *out)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GString) text = g_string_new(NULL);

	fprintf(out, "{\"format\":%d,\"metric\":\"%s\",\"complete\":%s,\"failed\":%s", DIFF_FORMAT,
		mc_metrics[diff->metric].name,
		mc_json_bool(diff->profiles[MC_OLD]->complete && diff->profiles[MC_NEW]->complete),
		mc_json_bool(diff->fails));
	put_warnings(&diff->warnings, out);
	put_parts(&(struct diff_writer){ diff, names, text, out }, "kinds", diff->kinds, put_kind);
	fputs("}\n", out);
}
