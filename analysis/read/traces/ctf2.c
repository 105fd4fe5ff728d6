// SPDX-License-Identifier: MIT
/*
 * CTF 2's metadata is a sequence of JSON objects. As in tsdl.c, only flat packet headers of whole
 * bytes are understood, and any other is left to babeltrace2.
 */
#include <json.h>
#include <string.h>

#include "read/traces/metadata.h"

#define MAX_NESTING 256
#define NS_PER_SECOND 1000000000

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

struct parser {
	struct mc_metadata *metadata;
	json_object *header;
	json_object *context;
	bool contexts_differ;
};

/* These take any value, NULL included, and give a harmless answer for one of the wrong type. */
static json_object *member(const json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static bool is(json_object *value, const char *text)
{
	return json_object_is_type(value, json_type_string) &&
	       !strcmp(json_object_get_string(value), text);
}

static size_t length_of(const json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static uint64_t number(const json_object *object, const char *key, uint64_t otherwise)
{
	const json_object *value = member(object, key);

	return json_object_is_type(value, json_type_int) ? (uint64_t)json_object_get_int64(value)
							 : otherwise;
}

static void take_trace(struct parser *parser, const json_object *fragment)
{
	json_object *uid = member(fragment, "uid");

	if (json_object_is_type(uid, json_type_string) &&
	    json_object_get_string_len(uid) < MC_UUID_TEXT)
		g_strlcpy(parser->metadata->uuid, json_object_get_string(uid), MC_UUID_TEXT);
	json_object_put(parser->header);
	parser->header = json_object_get(member(fragment, "packet-header-field-class"));
}

static void take_clock(struct parser *parser, const json_object *fragment)
{
	const json_object *offset = member(fragment, "offset-from-origin");
	uint64_t ns = number(offset, "seconds", 0) * NS_PER_SECOND;

	if (number(fragment, "frequency", 0) == NS_PER_SECOND)
		ns += number(offset, "cycles", 0);
	parser->metadata->clock_offset_ns = ns;
}

static void take_stream(struct parser *parser, const json_object *fragment)
{
	json_object *context = member(fragment, "packet-context-field-class");
	uint64_t id = number(fragment, "id", 0);

	if (parser->metadata->stream_ids->len)
		parser->contexts_differ |= !json_object_equal(parser->context, context);
	else
		parser->context = json_object_get(context);
	g_array_append_val(parser->metadata->stream_ids, id);
}

static bool take_fragments(struct parser *parser, const char *text, GError **error)
{
	g_autoptr(json_tokener) tokener = json_tokener_new_ex(MAX_NESTING);

	for (const char *end; *text; text = end) {
		g_autoptr(json_object) fragment = NULL;
		json_object *type;

		end = strchrnul(++text, MC_CTF2_SEPARATOR);
		json_tokener_reset(tokener);
		fragment = json_tokener_parse_ex(tokener, text, (int)(end - text));
		if (!*end && json_tokener_get_error(tokener) == json_tokener_continue)
			return mc_fail(error, "is cut short, in the middle of a declaration");
		type = member(fragment, "type");
		if (!type)
			return mc_fail(error, "is damaged: its text is not CTF 2's JSON");
		if (is(type, "trace-class"))
			take_trace(parser, fragment);
		else if (is(type, "clock-class"))
			take_clock(parser, fragment);
		else if (is(type, "data-stream-class"))
			take_stream(parser, fragment);
	}
	return true;
}

static void note_roles(struct mc_metadata *metadata, const json_object *class,
		       struct mc_packet_place place)
{
	static const char *const names[MC_PACKET_FIELD_COUNT] = {
		[MC_PACKET_MAGIC] = "packet-magic-number",
		[MC_PACKET_STREAM_ID] = "data-stream-class-id",
		[MC_PACKET_BEGIN] = "default-clock-timestamp",
		[MC_PACKET_END] = "packet-end-default-clock-timestamp",
		[MC_PACKET_CONTENT_BITS] = "packet-content-length",
		[MC_PACKET_BITS] = "packet-total-length",
		[MC_PACKET_DISCARDED] = "discarded-event-record-counter-snapshot",
		[MC_PACKET_SEQUENCE] = "packet-sequence-number",
	};
	const json_object *roles = member(class, "roles");

	for (size_t i = 0; i < length_of(roles); i++) {
		for (int field = 0; field < MC_PACKET_FIELD_COUNT; field++) {
			if (is(json_object_array_get_idx(roles, i), names[field]))
				metadata->places[field] = place;
		}
	}
}

static bool lay_out_member(struct mc_metadata *metadata, const json_object *class,
			   unsigned int *offset)
{
	bool big_endian = is(member(class, "byte-order"), "big-endian");
	uint64_t length = number(class, "length", 0);
	json_object *type = member(class, "type");

	if (is(type, "static-length-blob") && length <= MC_MAX_HEADER_SIZE) {
		*offset += length;
		return true;
	}
	if (!*offset)
		metadata->big_endian = big_endian;
	if (!(is(type, "fixed-length-unsigned-integer") ||
	      is(type, "fixed-length-signed-integer")) ||
	    length % 8 || length > 64 || big_endian != metadata->big_endian)
		return false;
	*offset = mc_align_up(*offset, number(class, "alignment", 1));
	note_roles(metadata, class, (struct mc_packet_place){ *offset, length / 8 });
	*offset += length / 8;
	return true;
}

static const json_object *class_at(const json_object *members, size_t index)
{
	return member(json_object_array_get_idx(members, index), "field-class");
}

static bool lay_out(struct mc_metadata *metadata, const json_object *structure,
		    unsigned int *offset)
{
	const json_object *members = member(structure, "member-classes");
	uint64_t align_bits = number(structure, "minimum-alignment", 1);

	for (size_t i = 0; i < length_of(members); i++)
		align_bits = MAX(align_bits, number(class_at(members, i), "alignment", 1));
	if (align_bits > 64)
		return false;
	*offset = mc_align_up(*offset, align_bits);
	for (size_t i = 0; i < length_of(members); i++) {
		if (!lay_out_member(metadata, class_at(members, i), offset) ||
		    *offset > MC_MAX_HEADER_SIZE)
			return false;
	}
	return length_of(members);
}

bool mc_ctf2_parse(struct mc_metadata *metadata, const char *text, GError **error)
{
	struct parser parser = { .metadata = metadata };
	bool whole = take_fragments(&parser, text, error);
	unsigned int size = 0;

	metadata->ctf2 = true;
	if (whole && !parser.contexts_differ && lay_out(metadata, parser.header, &size) &&
	    lay_out(metadata, parser.context, &size))
		metadata->header_size = size;
	json_object_put(parser.header);
	json_object_put(parser.context);
	return whole;
}
