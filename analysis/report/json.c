// SPDX-License-Identifier: MIT
/* The report that docs/json.md describes. Rows are written one at a time, and never all held. */
#include "report/json.h"

#include <string.h>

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

void mc_json_put(struct json_object *value, FILE *out)
{
	const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
	const char *mark;

	/* JSON lets DEL and the C1 controls through, but a terminal would act on them. */
	while ((mark = strpbrk(text, "\x7f\xc2"))) {
		fwrite(text, 1, mark - text, out);
		fprintf(out, "\\u%04x", g_utf8_get_char(mark));
		text = g_utf8_next_char(mark);
	}
	fputs(text, out);
	json_object_put(value);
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

static const struct frame_number *number_of(struct writer *writer, const struct mc_frame *frame)
{
	struct frame_number *number = &writer->numbers[frame->id];

	if (!number->length) {
		number->value = writer->frames->len;
		number->length =
			g_snprintf(number->text, sizeof(number->text), "%u,", number->value);
		g_ptr_array_add(writer->frames, (void *)frame);
	}
	return number;
}

/* Stacks are most of a report, so their text is put together without an object per element. */
static struct json_object *stack_value(struct writer *writer, const struct mc_stack *stack)
{
	struct json_object *array = json_object_new_array_ext(1);
	uint32_t depth = stack ? stack->depth : 0;
	char *text = g_malloc(depth * sizeof(writer->numbers->text) + sizeof("[]")), *end = text;

	*end++ = '[';
	for (uint32_t i = 0; i < depth; i++) {
		const struct frame_number *number = number_of(writer, stack->frames[i]);

		memcpy(end, number->text, sizeof(number->text));
		end += number->length;
	}
	memcpy(end - (depth > 0), "]", sizeof("]"));
	json_object_set_serializer(array, json_object_userdata_to_json_string, text,
				   json_object_free_userdata);
	return array;
}

static void add_sizes(struct json_object *object, const struct mc_histogram *sizes)
{
	struct json_object *pairs = json_object_new_array_ext(sizes->length);

	for (unsigned int i = 0; i < sizes->length; i++) {
		struct json_object *pair;

		if (!sizes->counts[i])
			continue;
		pair = json_object_new_array_ext(2);
		json_object_array_add(pair,
				      json_object_new_uint64(mc_bucket_floor(sizes->first + i)));
		json_object_array_add(pair, json_object_new_uint64(sizes->counts[i]));
		json_object_array_add(pairs, pair);
	}
	mc_json_add(object, "sizes", pairs);
}

static void add_origin(struct json_object *object, const struct mc_row *row, unsigned int split)
{
	if (split)
		add_if_known(object, "host", row->host);
	if (split & (MC_SPLIT_PROCESS | MC_SPLIT_THREAD) && row->process) {
		add_number(object, "process", row->process->id);
		mc_json_add(object, "pid", json_object_new_int(row->process->pid));
	}
	if (split & MC_SPLIT_THREAD && row->thread) {
		mc_json_add(object, "tid", json_object_new_int(row->thread->tid));
		add_if_known(object, "thread", row->thread->name);
	}
}

static struct json_object *frame_value(struct writer *writer, const struct mc_stack *stack,
				       int32_t position)
{
	if (position < 0)
		return NULL;
	return json_object_new_int64(number_of(writer, stack->frames[position])->value);
}

static struct json_object *row_value(struct writer *writer, const struct mc_row *row)
{
	static const char *const cuts[] = { NULL, "depth", "no-rule", "no-module", "unreadable" };
	struct json_object *object = json_object_new_object();

	mc_json_add(object, "kind", mc_json_string(memcaller_kind_name(row->kind)));
	mc_json_add(object, "op", mc_json_string(row->op));
	mc_json_add(object, "stack", stack_value(writer, row->stack));
	mc_json_add(object, "blame", frame_value(writer, row->stack, row->blame));
	mc_json_add(object, "caller", frame_value(writer, row->stack, row->caller));
	for (int metric = 0; metric < MC_METRIC_COUNT; metric++) {
		if (metric <= MC_METRIC_MAX_NS ||
		    mc_metrics[metric].kinds & MC_KIND_BIT(row->kind) ||
		    (metric == MC_METRIC_BYTES_ERROR && row->estimated))
			add_number(object, mc_metrics[metric].name, row->metrics[metric]);
	}
	if (row->sizes.length)
		add_sizes(object, &row->sizes);
	if (row->kind == MEMCALLER_KIND_FAULT || row->kind == MEMCALLER_KIND_ACCESS)
		mc_json_add(object, "owner", stack_value(writer, row->owner));
	if (row->kind == MEMCALLER_KIND_ACCESS) {
		mc_json_add(object, "level", mc_json_string(row->level));
		mc_json_add(object, "snoop", mc_json_string(row->snoop));
		mc_json_add(object, "tlb", mc_json_string(row->tlb));
		mc_json_add(object, "locked", json_object_new_boolean(row->locked));
		mc_json_add(object, "data_symbol", mc_json_string(row->data_symbol));
		mc_json_add(object, "data_object", mc_json_string(row->data_object));
	}
	add_if_known(object, "scope", row->scope);
	add_if_known(object, "cut", cuts[MIN(row->stack->end, G_N_ELEMENTS(cuts) - 1)]);
	add_if_true(object, "estimated", row->estimated);
	add_if_true(object, "overflow", row->overflow);
	add_origin(object, row, writer->profile->split);
	return object;
}

static struct json_object *row_at(struct writer *writer, unsigned int index)
{
	return row_value(writer, mc_profile_row(writer->profile, index));
}

static struct json_object *frame_at(struct writer *writer, unsigned int index)
{
	return mc_json_frame(writer->frames->pdata[index]);
}

static struct json_object *warning_at(struct writer *writer, unsigned int index)
{
	return mc_json_string(writer->profile->warnings->pdata[index]);
}

static struct json_object *finding_at(struct writer *writer, unsigned int index)
{
	const struct mc_finding *finding =
		&g_array_index(writer->profile->findings, struct mc_finding, index);
	struct json_object *object = json_object_new_object();

	mc_json_add(object, "id", mc_json_string(finding->id));
	mc_json_add(object, "kind", mc_json_string(memcaller_kind_name(finding->kind)));
	mc_json_add(object, "stack", stack_value(writer, finding->stack));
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
	mc_json_put(value, writer->out);
}

static void put_list(struct writer *writer, const char *key, unsigned int length,
		     struct json_object *(*element_at)(struct writer *, unsigned int))
{
	fprintf(writer->out, ",\n\"%s\":[", key);
	for (unsigned int i = 0; i < length && !ferror(writer->out); i++) {
		fputs(i ? ",\n" : "\n", writer->out);
		mc_json_put(element_at(writer, i), writer->out);
	}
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
	struct frame_number *numbers = g_new0(struct frame_number, profile->frames->len);
	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	struct writer writer = { profile, out, frames, numbers };

	fprintf(out, "{\"format\":%d", JSON_FORMAT);
	put_member(&writer, "complete", json_object_new_boolean(profile->complete));
	put_member(&writer, "exact", json_object_new_boolean(profile->exact));
	put_member(&writer, "lost_events", json_object_new_uint64(profile->lost_events));
	put_member(&writer, "sample_bytes", json_object_new_uint64(profile->sample_bytes));
	put_member(&writer, "command", mc_json_string(profile->command));
	put_member(&writer, "span", span_value(profile));
	put_list(&writer, "warnings", profile->warnings->len, warning_at);
	put_list(&writer, "processes", profile->processes->len, process_at);
	put_list(&writer, "rows", profile->rows->len, row_at);
	put_list(&writer, "findings", profile->findings->len, finding_at);
	put_list(&writer, "frames", frames->len, frame_at);
	put_list(&writer, "timeline", profile->timeline.length, bucket_at);
	fputs("}\n", out);
	g_free(numbers);
	return true;
}
