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

static const char *name_of(const struct mc_field *field)
{
	const char *dot = strrchr(field->member, '.');

	return field->name ?: dot ? dot + 1 : field->member;
}

bool mc_field_map_find(struct mc_field_map *map, const struct mc_event_type *type,
		       const bt_event_class *class, GError **error)
{
	static const char *const nouns[] = { "an integer", "a string",
					     "a list of unsigned integers" };
	struct mc_field_place *place = map->places;

	*map = (struct mc_field_map){ .type = type };
	for (const struct mc_field *field = type->fields; field->member; field++, place++) {
		const bt_field_class *member = find_member(scope_class(class, field->scope),
							   name_of(field), &place->index);

		place->present = member && has_type(member, field->type);
		place->is_signed = member && is_a(member, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);
		map->scopes |= place->present << field->scope;
		if (!place->present && !field->optional)
			return mc_fail(error, "the field '%s' of the event %s is %s%s",
				       name_of(field), bt_event_class_get_name(class),
				       member ? "not " : "missing",
				       member ? nouns[field->type] : "");
	}
	return true;
}

static void store_number(void *member, size_t size, uint64_t number)
{
	if (size == sizeof(uint64_t))
		memcpy(member, &number, sizeof(uint64_t));
	else if (size == sizeof(uint32_t))
		memcpy(member, &(uint32_t){ number }, sizeof(uint32_t));
	else
		*(uint8_t *)member = number;
}

/* Returns false if the field is out of range. A list takes up some of the "numbers". */
static bool read_field(const struct mc_field *field, const struct mc_field_place *place,
		       const bt_field *from, void *member, uint64_t **numbers)
{
	uint64_t size;

	if (field->type == MC_NUMBER) {
		size = place->is_signed ? (uint64_t)bt_field_integer_signed_get_value(from)
					: bt_field_integer_unsigned_get_value(from);
		store_number(member, field->size, size);
	} else if (field->type == MC_TEXT) {
		/* babeltrace 2.0 leaves an earlier event's text in an empty string. */
		size = bt_field_string_get_length(from);
		*(const char **)member = size ? bt_field_string_get_value(from) : "";
	} else {
		size = bt_field_array_get_length(from);
		*(struct mc_list *)member = (struct mc_list){ *numbers, size };
		for (size_t i = 0; i < MIN(size, field->max); i++)
			*(*numbers)++ = bt_field_integer_unsigned_get_value(
				bt_field_array_borrow_element_field_by_index_const(from, i));
	}
	return size <= (field->max ?: field->room);
}

const char *mc_field_map_read(const struct mc_field_map *map, const bt_event *from,
			      struct mc_event *event)
{
	const bt_field *scopes[MC_SCOPE_COUNT] = { bt_event_borrow_payload_field_const(from) };
	const struct mc_field_place *place = map->places;
	uint64_t *numbers = event->numbers;

	if (map->scopes & 1u << MC_IN_CONTEXT)
		scopes[MC_IN_CONTEXT] = bt_event_borrow_common_context_field_const(from);
	if (map->scopes & 1u << MC_IN_PACKET)
		scopes[MC_IN_PACKET] =
			bt_packet_borrow_context_field_const(bt_event_borrow_packet_const(from));
	event->type = map->type;
	for (const struct mc_field *field = map->type->fields; field->member; field++, place++) {
		void *member = (char *)event + field->offset;

		if (!place->present)
			store_number(member, field->size, field->absent);
		else if (!read_field(field, place,
				     bt_field_structure_borrow_member_field_by_index_const(
					     scopes[field->scope], place->index),
				     member, &numbers))
			return name_of(field);
	}
	return NULL;
}
