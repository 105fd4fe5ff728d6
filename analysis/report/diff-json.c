// SPDX-License-Identifier: MIT
#include "report/json.h"

#include "explain/labels.h"
#include "explain/diff.h"

#define DIFF_FORMAT 1

static struct json_object *strings(char *const *texts, unsigned int count)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; i < count; i++)
		json_object_array_add(array, mc_json_string(texts[i]));
	return array;
}

static struct json_object *change_object(const struct mc_change *change, const char *key,
					 struct json_object *name)
{
	struct json_object *object = json_object_new_object();

	mc_json_add(object, key, name);
	mc_json_add(object, "status", mc_json_string(mc_change_status(change)));
	mc_json_add(object, "old", json_object_new_uint64(change->values[MC_OLD]));
	mc_json_add(object, "new", json_object_new_uint64(change->values[MC_NEW]));
	mc_json_add(object, "estimated", json_object_new_boolean(change->estimated));
	return object;
}

static struct json_object *parts(const struct mc_change *whole,
				 struct json_object *(*convert)(const struct mc_change *))
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; i < whole->parts->len; i++)
		json_object_array_add(array, convert(whole->parts->pdata[i]));
	return array;
}

static struct json_object *stack_object(const struct mc_change *stack)
{
	g_auto(GStrv) names = g_strsplit(stack->name, "\n", 0);

	return change_object(stack, "stack", strings(names, g_strv_length(names)));
}

static struct json_object *caller_object(const struct mc_change *caller)
{
	struct json_object *object = change_object(caller, "caller", mc_json_string(caller->name));
	const struct mc_frame *frame = mc_row_caller(caller->row);

	mc_json_add(object, "failed", json_object_new_boolean(caller->fails));
	mc_json_add(object, "frame", frame ? mc_json_frame(frame) : NULL);
	mc_json_add(object, "stacks", parts(caller, stack_object));
	return object;
}

static struct json_object *kind_object(const struct mc_change *kind)
{
	struct json_object *object = change_object(kind, "kind", mc_json_string(kind->name));

	mc_json_add(object, "failed", json_object_new_boolean(kind->fails));
	mc_json_add(object, "callers", parts(kind, caller_object));
	return object;
}

void mc_diff_write_json(const struct mc_diff *diff, FILE *out)
{
	struct json_object *object = json_object_new_object();
	bool complete = diff->profiles[MC_OLD]->complete && diff->profiles[MC_NEW]->complete;

	mc_json_add(object, "format", json_object_new_int(DIFF_FORMAT));
	mc_json_add(object, "metric", mc_json_string(mc_metrics[diff->metric].name));
	mc_json_add(object, "complete", json_object_new_boolean(complete));
	mc_json_add(object, "failed", json_object_new_boolean(diff->fails));
	mc_json_add(object, "warnings",
		    strings((char **)diff->warnings->pdata, diff->warnings->len));
	mc_json_add(object, "kinds", parts(diff->kinds, kind_object));
	mc_json_put(object, out);
	fputc('\n', out);
}
