// SPDX-License-Identifier: MIT
#include "read/decoders/events.h"

#include <string.h>

const struct mc_event_type *mc_event_type_in(const struct mc_event_type *table, const char *name)
{
	for (; table->name; table++) {
		if (!strcmp(table->name, name))
			return table;
	}
	return NULL;
}

static bool is_a(const bt_field_class *class, bt_field_class_type type)
{
	return bt_field_class_type_is(bt_field_class_get_type(class), type);
}

static bool has_type(const bt_field_class *class, enum mc_field_type type)
{
	if (type == MC_NUMBER)
		return is_a(class, BT_FIELD_CLASS_TYPE_INTEGER);
	if (type == MC_TEXT)
		return is_a(class, BT_FIELD_CLASS_TYPE_STRING);
	return is_a(class, BT_FIELD_CLASS_TYPE_ARRAY) &&
	       is_a(bt_field_class_array_borrow_element_field_class_const(class),
		    BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER);
}

static const bt_field_class *scope_class(const bt_event_class *class, enum mc_field_scope scope)
{
	const bt_stream_class *stream = bt_event_class_borrow_stream_class_const(class);

	if (scope == MC_IN_PAYLOAD)
		return bt_event_class_borrow_payload_field_class_const(class);
	if (scope == MC_IN_CONTEXT)
		return bt_stream_class_borrow_event_common_context_field_class_const(stream);
	return bt_stream_class_borrow_packet_context_field_class_const(stream);
}

static const bt_field_class *find_member(const bt_field_class *scope, const char *spellings,
					 uint32_t *index)
{
	g_auto(GStrv) names = g_strsplit(spellings, "|", 0);
	uint64_t count = scope ? bt_field_class_structure_get_member_count(scope) : 0;

	for (char **name = names; *name; name++) {
		for (*index = 0; *index < count; ++*index) {
			const bt_field_class_structure_member *member =
				bt_field_class_structure_borrow_member_by_index_const(scope,
										      *index);

			if (!strcmp(bt_field_class_structure_member_get_name(member), *name))
				return bt_field_class_structure_member_borrow_field_class_const(
					member);
		}
	}
	return NULL;
}

bool mc_field_map_find(struct mc_field_map *layout, const struct mc_event_type *type,
		       const bt_event_class *class, GError **error)
{
	static const char *const nouns[] = { "an integer", "a string",
					     "a list of unsigned integers" };

	*layout = (struct mc_field_map){ .type = type };
	for (const struct mc_field *field = type->fields; field->name; field++) {
		unsigned int number = layout->field_count++;
		struct mc_place *place = &layout->places[number];
		const bt_field_class *member =
			find_member(scope_class(class, field->scope), field->name, &place->index);

		if (member && has_type(member, field->type)) {
			place->is_signed = is_a(member, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);
			layout->present |= UINT64_C(1) << number;
			layout->scopes |= 1u << field->scope;
		} else if (!field->optional) {
			return mc_fail(error, "the field '%s' of the event %s is %s%s", field->name,
				       bt_event_class_get_name(class), member ? "not " : "missing",
				       member ? nouns[field->type] : "");
		}
	}
	return true;
}

static bool read_field(const struct mc_field *field, const struct mc_place *place,
		       const bt_field *from, union mc_value *value)
{
	uint64_t size;

	if (field->type == MC_NUMBER) {
		size = place->is_signed ? (uint64_t)bt_field_integer_signed_get_value(from)
					: bt_field_integer_unsigned_get_value(from);
		value->number = size;
	} else if (field->type == MC_TEXT) {
		/* babeltrace 2.0 leaves an earlier event's text in an empty string. */
		size = bt_field_string_get_length(from);
		value->text = size ? bt_field_string_get_value(from) : "";
	} else {
		size = bt_field_array_get_length(from);
		value->list = from;
	}
	return !field->max || size <= field->max;
}

const struct mc_field *mc_field_map_read(const struct mc_field_map *layout, const bt_event *from,
					 struct mc_event *event)
{
	const bt_field *scopes[MC_SCOPE_COUNT] = { bt_event_borrow_payload_field_const(from) };

	if (layout->scopes & 1u << MC_IN_CONTEXT)
		scopes[MC_IN_CONTEXT] = bt_event_borrow_common_context_field_const(from);
	if (layout->scopes & 1u << MC_IN_PACKET)
		scopes[MC_IN_PACKET] =
			bt_packet_borrow_context_field_const(bt_event_borrow_packet_const(from));
	event->type = layout->type;
	event->present = layout->present;
	for (unsigned int i = 0; i < layout->field_count; i++) {
		const struct mc_field *field = &layout->type->fields[i];
		const struct mc_place *place = &layout->places[i];

		if (!mc_event_has(event, i))
			event->values[i].number = 0;
		else if (!read_field(field, place,
				     bt_field_structure_borrow_member_field_by_index_const(
					     scopes[field->scope], place->index),
				     &event->values[i]))
			return field;
	}
	return NULL;
}

size_t mc_list_read(const bt_field *list, uint64_t *numbers)
{
	size_t length = bt_field_array_get_length(list);

	for (size_t i = 0; i < length; i++)
		numbers[i] = bt_field_integer_unsigned_get_value(
			bt_field_array_borrow_element_field_by_index_const(list, i));
	return length;
}

size_t mc_list_read_bytes(const bt_field *list, uint8_t bytes[UINT8_MAX])
{
	uint64_t numbers[UINT8_MAX];
	size_t length = mc_list_read(list, numbers);

	for (size_t i = 0; i < length; i++)
		bytes[i] = numbers[i];
	return length;
}
