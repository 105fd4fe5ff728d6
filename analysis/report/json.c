// SPDX-License-Identifier: MIT
/* The report that docs/json.md describes. Rows are written one at a time, and never all held. */
#include "report/json.h"

#include <string.h>

#include "report/export.h"
#include "report/formats.h"

#define JSON_FORMAT 1

struct writer {
	const struct mc_profile *profile;
	FILE *out;
	/* Frames are numbered as they are first used, so the order of the input doesn't show. */
	GPtrArray *frames;
	struct frame_number {
		uint32_t value;
		uint8_t length; /* 0 until the frame is used */
		char text[11];	/* ends with a comma */
	} * numbers;
	/* Rows are most of a report, so their text is put together with no object for each. */
	GString *text;
	struct tags_text {
		char *start;
		char *end; /* an object, whose members end the row */
	} * by_tags;
};

struct json_object *mc_json_string(const char *text)
{
	g_autofree char *valid = NULL;

	if (!text)
		return NULL;
	if (!g_utf8_validate(text, -1, NULL))
		valid = g_utf8_make_valid(text, -1);
	return json_object_new_string(valid ?: text);
}

void mc_json_add(struct json_object *object, const char *key, struct json_object *value)
{
	json_object_object_add_ex(object, key, value,
				  JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT);
}

char *mc_json_text(struct json_object *value)
{
	const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
	GString *safe = g_string_new(NULL);
	const char *mark;

	/* JSON lets DEL and the C1 controls through, but a terminal would act on them. */
	while ((mark = strpbrk(text, "\x7f\xc2"))) {
		g_string_append_len(safe, text, mark - text);
		g_string_append_printf(safe, "\\u%04x", g_utf8_get_char(mark));
		text = g_utf8_next_char(mark);
	}
	g_string_append(safe, text);
	json_object_put(value);
	return g_string_free(safe, false);
}

void mc_json_put(const char *before, struct json_object *value, FILE *out)
{
	g_autofree char *text = mc_json_text(value);

	fprintf(out, "%s%s", before, text);
}

void mc_json_put_warnings(const struct mc_warnings *warnings, FILE *out)
{
	fputs(",\n\"warnings\":[", out);
	for (unsigned int i = 0; i < warnings->count; i++)
		mc_json_put(i ? ",\n" : "\n", mc_json_string(warnings->items[i].text), out);
	fputs("],\n\"diagnostics\":[", out);
	for (unsigned int i = 0; i < warnings->count; i++) {
		struct json_object *object = json_object_new_object();

		mc_json_add(object, "id", mc_json_string(warnings->items[i].id));
		mc_json_add(object, "lossy", json_object_new_boolean(warnings->items[i].lossy));
		mc_json_add(object, "text", mc_json_string(warnings->items[i].text));
		mc_json_put(i ? ",\n" : "\n", object, out);
	}
	fputc(']', out);
}

static void add_number(struct json_object *object, const char *key, uint64_t value)
{
	mc_json_add(object, key, json_object_new_uint64(value));
}

static void add_if_known(struct json_object *object, const char *key, const char *text)
{
	if (text)
		mc_json_add(object, key, mc_json_string(text));
}

static void add_if_true(struct json_object *object, const char *key, bool value)
{
	if (value)
		mc_json_add(object, key, json_object_new_boolean(true));
}

struct json_object *mc_json_frame(const struct mc_frame *frame)
{
	struct json_object *object = json_object_new_object();

	mc_json_add(object, "function", mc_json_string(frame->function));
	mc_json_add(object, "file", mc_json_string(frame->file));
	mc_json_add(object, "line", frame->line ? json_object_new_int64(frame->line) : NULL);
	mc_json_add(object, "inlined", json_object_new_boolean(frame->inlined));
	mc_json_add(object, "module", mc_json_string(frame->module ? frame->module->path : NULL));
	add_number(object, "offset", frame->offset);
	add_if_known(object, "build_id", frame->module ? frame->module->build_id : NULL);
	return object;
}

static const struct frame_number *number_of(struct writer *writer, uint32_t node)
{
	struct frame_number *number = &writer->numbers[mc_node_frame_id(writer->profile, node)];

	if (!number->length) {
		number->value = writer->frames->len;
		number->length =
			g_snprintf(number->text, sizeof(number->text), "%u,", number->value);
		g_ptr_array_add(writer->frames, (void *)mc_node_frame(writer->profile, node));
	}
	return number;
}

static void append_stack(struct writer *writer, const char *before, struct mc_stack stack)
{
	GString *text = g_string_append_c(g_string_append(writer->text, before), '[');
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
	if (node)
		mc_append_number(writer->text, before, number_of(writer, node)->value);
	else
		g_string_append(g_string_append(writer->text, before), "null");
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
	if (sizes.length)
		g_string_append(writer->text, "]]");
}

static struct json_object *last_members(const struct mc_tags *tags, unsigned int split)
{
	struct json_object *object = json_object_new_object();

	if (tags->kind == MEMCALLER_KIND_ACCESS) {
		mc_json_add(object, "level", mc_json_string(tags->level));
		mc_json_add(object, "snoop", mc_json_string(tags->snoop));
		mc_json_add(object, "tlb", mc_json_string(tags->tlb));
		mc_json_add(object, "locked", json_object_new_boolean(tags->locked));
		mc_json_add(object, "data_symbol", mc_json_string(tags->data_symbol));
		mc_json_add(object, "data_object", mc_json_string(tags->data_object));
	}
	add_if_known(object, "scope", tags->scope);
	add_if_true(object, "estimated", tags->estimated);
	add_if_true(object, "overflow", tags->overflow);
	if (split)
		add_if_known(object, "host", tags->host);
	if (split & (MC_SPLIT_PROCESS | MC_SPLIT_THREAD) && tags->process) {
		add_number(object, "process", tags->process->id);
		mc_json_add(object, "pid", json_object_new_int(tags->process->pid));
	}
	if (split & MC_SPLIT_THREAD && tags->thread) {
		mc_json_add(object, "tid", json_object_new_int(tags->thread->tid));
		add_if_known(object, "thread", tags->thread->name);
	}
	return object;
}

static const struct tags_text *text_of(struct writer *writer, const struct mc_tags *tags)
{
	struct tags_text *text = &writer->by_tags[tags->id];

	if (!text->start) {
		g_autofree char *op = mc_json_text(mc_json_string(tags->op));

		text->start = g_strdup_printf("{\"kind\":\"%s\",\"op\":%s,\"stack\":",
					      memcaller_kind_name(tags->kind), op);
		text->end = mc_json_text(last_members(tags, writer->profile->split));
	}
	return text;
}

static void append_row(struct writer *writer, const struct mc_row *row)
{
	static const char *const cuts[] = { NULL, "depth", "no-rule", "no-module", "unreadable" };
	const struct tags_text *tags = text_of(writer, row->tags->key);

	append_stack(writer, tags->start, row->stack);
	append_frame(writer, ",\"blame\":", row->blame);
	append_frame(writer, ",\"caller\":", row->caller);
	append_counts(writer, row);
	if (row->kind == MEMCALLER_KIND_FAULT || row->kind == MEMCALLER_KIND_ACCESS)
		append_stack(writer, ",\"owner\":", row->owner);
	if (row->stack.end)
		g_string_append_printf(writer->text, ",\"cut\":\"%s\"",
				       cuts[MIN(row->stack.end, G_N_ELEMENTS(cuts) - 1)]);
	if (strcmp(tags->end, "{}") != 0)
		g_string_append_c(writer->text, ',');
	g_string_append(writer->text, tags->end + 1);
}

static void put_rows(struct writer *writer)
{
	g_autoptr(GPtrArray) rows = mc_sorted_rows(writer->profile);

	fputs(",\n\"rows\":[", writer->out);
	for (unsigned int i = 0; i < rows->len && !ferror(writer->out); i++) {
		g_string_assign(writer->text, i ? ",\n" : "\n");
		append_row(writer, rows->pdata[i]);
		fwrite(writer->text->str, 1, writer->text->len, writer->out);
	}
	fputc(']', writer->out);
	for (unsigned int i = 0; i < writer->profile->tags->len; i++) {
		g_free(writer->by_tags[i].start);
		g_free(writer->by_tags[i].end);
	}
}

static struct json_object *frame_at(struct writer *writer, unsigned int index)
{
	return mc_json_frame(writer->frames->pdata[index]);
}

static struct json_object *finding_at(struct writer *writer, unsigned int index)
{
	const struct mc_finding *finding = mc_profile_finding(writer->profile, index);
	struct json_object *object = json_object_new_object(), *stack = json_object_new_array();

	mc_for_each_node(node, writer->profile, finding->stack.node)
		json_object_array_add(stack, json_object_new_int64(number_of(writer, node)->value));
	mc_json_add(object, "id", mc_json_string(finding->id));
	mc_json_add(object, "kind", mc_json_string(memcaller_kind_name(finding->kind)));
	mc_json_add(object, "stack", stack);
	mc_json_add(object, "why", mc_json_string(finding->why));
	mc_json_add(object, "try", mc_json_string(finding->advice));
	return object;
}

static struct json_object *process_at(struct writer *writer, unsigned int index)
{
	const struct mc_process *process = writer->profile->processes->pdata[index];
	struct json_object *object = json_object_new_object();

	mc_json_add(object, "pid", json_object_new_int(process->pid));
	mc_json_add(object, "parent_pid", json_object_new_int(process->parent_pid));
	mc_json_add(object, "path", mc_json_string(process->path));
	mc_json_add(object, "host", mc_json_string(process->host));
	mc_json_add(object, "machine", mc_json_string(process->machine));
	mc_json_add(object, "ended", json_object_new_boolean(process->ended));
	return object;
}

static struct json_object *bucket_at(struct writer *writer, unsigned int index)
{
	const struct mc_timeline *timeline = &writer->profile->timeline;
	const struct mc_bucket *bucket = &timeline->buckets[index];
	struct json_object *object = json_object_new_object(), *bytes = json_object_new_object();

	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++) {
		if (bucket->bytes[kind])
			add_number(bytes, memcaller_kind_name(kind), bucket->bytes[kind]);
	}
	add_number(object, "begin_ns", timeline->start_ns + index * timeline->width_ns);
	add_number(object, "width_ns", timeline->width_ns);
	add_number(object, "heap_bytes", bucket->heap_bytes);
	mc_json_add(object, "bytes", bytes);
	return object;
}

static void put_member(struct writer *writer, const char *key, struct json_object *value)
{
	fprintf(writer->out, ",\n\"%s\":", key);
	mc_json_put("", value, writer->out);
}

static void put_list(struct writer *writer, const char *key, unsigned int length,
		     struct json_object *(*element_at)(struct writer *, unsigned int))
{
	fprintf(writer->out, ",\n\"%s\":[", key);
	for (unsigned int i = 0; i < length && !ferror(writer->out); i++)
		mc_json_put(i ? ",\n" : "\n", element_at(writer, i), writer->out);
	fputc(']', writer->out);
}

static struct json_object *span_value(const struct mc_profile *profile)
{
	struct json_object *object = json_object_new_object();

	add_number(object, "begin_ns", profile->begin_ns);
	add_number(object, "end_ns", profile->end_ns);
	mc_json_add(object, "partial", json_object_new_boolean(profile->partial));
	mc_json_add(object, "note", mc_json_string(profile->span_note));
	return object;
}

bool mc_write_json(const struct mc_profile *profile, const struct mc_options *options G_GNUC_UNUSED,
		   FILE *out, GError **error G_GNUC_UNUSED)
{
	g_autofree struct frame_number *numbers = mc_side_table(profile->frames, sizeof(*numbers));
	g_autofree struct tags_text *by_tags = mc_side_table(profile->tags, sizeof(*by_tags));
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	struct writer writer = { profile, out, frames, numbers, text, by_tags };

	fprintf(out, "{\"format\":%d", JSON_FORMAT);
	put_member(&writer, "complete", json_object_new_boolean(profile->complete));
	put_member(&writer, "exact", json_object_new_boolean(profile->exact));
	put_member(&writer, "lost_events", json_object_new_uint64(profile->lost_events));
	put_member(&writer, "sample_bytes", json_object_new_uint64(profile->sample_bytes));
	put_member(&writer, "command", mc_json_string(profile->command));
	put_member(&writer, "span", span_value(profile));
	mc_json_put_warnings(&profile->warnings, out);
	put_list(&writer, "processes", profile->processes->len, process_at);
	put_rows(&writer);
	put_list(&writer, "findings", profile->findings->len, finding_at);
	put_list(&writer, "frames", frames->len, frame_at);
	put_list(&writer, "timeline", profile->timeline.length, bucket_at);
	fputs("}\n", out);
	return true;
}
