// SPDX-License-Identifier: MIT
/* Written as it goes, since the stacks' names can come to far more than both profiles. */
#include <inttypes.h>

#include "report/export.h"

#define DIFF_FORMAT 1

struct writer {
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

static const char *name_of(struct writer *writer, GQuark name)
{
	if (name >= writer->names->len)
		g_ptr_array_set_size(writer->names, name + 1);
	if (!writer->names->pdata[name])
		writer->names->pdata[name] =
			(void *)mc_json_string(mc_shown(g_quark_to_string(name)));
	return writer->names->pdata[name];
}

static void put_stack(struct writer *writer, const struct mc_change *stack)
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
static void put_parts(struct writer *writer, const char *key, const struct mc_change *whole,
		      void (*put)(struct writer *, const struct mc_change *))
{
	const GPtrArray *parts = mc_change_parts(writer->diff, whole);

	fprintf(writer->out, ",\"%s\":[", key);
	for (unsigned int i = 0; i < parts->len; i++) {
		put(writer, parts->pdata[i]);
		fputs(i + 1 < parts->len ? "}," : "}", writer->out);
	}
	fputc(']', writer->out);
}

static void put_caller(struct writer *writer, const struct mc_change *caller)
{
	const struct mc_frame *frame = mc_row_caller(caller->row);

	fprintf(writer->out, "{\"caller\":%s", mc_json_string(caller->name));
	put_values(caller, writer->out);
	fprintf(writer->out, ",\"failed\":%s,\"frame\":%s", mc_json_bool(caller->fails),
		frame ? "" : "null");
	if (frame)
		mc_json_put_frame(frame, writer->out);
	put_parts(writer, "stacks", caller, put_stack);
}

static void put_kind(struct writer *writer, const struct mc_change *kind)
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
	mc_json_put_warnings(&diff->warnings, out);
	put_parts(&(struct writer){ diff, names, text, out }, "kinds", diff->kinds, put_kind);
	fputs("}\n", out);
}
