// SPDX-License-Identifier: MIT
#include "read/traces/traces.h"

#include <string.h>

#include "base/cursor.h"

#define PACKET_MAGIC 0x75d11d57
#define CTF2_SEPARATOR 0x1e /* before each of its JSON objects */
#define NS_PER_SECOND 1000000000

/* The offsets in a metadata packet's header. */
enum {
	CONTENT_BITS = 24,
	PACKET_BITS = 28,
	MAJOR = 35,
	HEADER_SIZE = 37,
	CTF2_HEADER_SIZE = 44
};

static bool unpack(GString *text, struct mc_cursor file, GError **error)
{
	size_t size = file.left;

	while (file.left) {
		uint64_t content = mc_cursor_number_at(file, CONTENT_BITS, 4);
		uint64_t length = mc_cursor_number_at(file, PACKET_BITS, 4);
		uint64_t header =
			mc_cursor_number_at(file, MAJOR, 1) == 2 ? CTF2_HEADER_SIZE : HEADER_SIZE;

		if (file.left >= HEADER_SIZE &&
		    (mc_cursor_number_at(file, 0, 4) != PACKET_MAGIC || (content | length) % 8 ||
		     content / 8 < header || content > length))
			return mc_fail(error, "is damaged at byte %zu", size - file.left);
		if (file.left < MAX(content / 8, HEADER_SIZE))
			return mc_fail(error, "is cut short at byte %zu", size);
		g_string_append_len(text, (const char *)file.next + header, content / 8 - header);
		mc_cursor_take(&file, length / 8);
	}
	return true;
}

/* Passes a string, a comment or else one character. Returns NULL if that never ends. */
static const char *skip(const char *text)
{
	if (*text == '"') {
		for (text++; *text && *text != '"'; text++)
			text += text[0] == '\\' && text[1];
		return *text ? text + 1 : NULL;
	}
	if (text[0] == '/' && text[1] == '*')
		return (text = strstr(text + 2, "*/")) ? text + 2 : NULL;
	return text[0] == '/' && text[1] == '/' ? strchrnul(text, '\n') : text + 1;
}

/* In both TSDL and JSON, braces balance, and a known character ends each declaration. */
static bool check_text(const char *text, char ending, GError **error)
{
	int depth = 0;
	char last = 0;

	for (const char *next; *text; text = next) {
		next = skip(text);
		if (!next)
			return mc_fail(error, "is cut short, in a comment or a string");
		if (next > text + 1 || g_ascii_isspace(*text) || *text == CTF2_SEPARATOR)
			continue;
		depth += (*text == '{') - (*text == '}');
		if (depth < 0 || !g_ascii_isprint(*text))
			return mc_fail(error, "is damaged: its text is not CTF");
		last = *text;
	}
	return (!depth && last == ending) ||
	       mc_fail(error, "is cut short, in the middle of a declaration");
}

/* What follows the first use of a key, in either syntax; "" if there is none. */
static const char *value_of(const char *text, const char *key)
{
	text = strstr(text, key);
	return text ? text + strlen(key) + strspn(text + strlen(key), " :\"") : "";
}

static uint64_t number_of(const char *text, const char *key)
{
	return g_ascii_strtoll(value_of(text, key), NULL, 10);
}

/* Other writers, babeltrace2 among them, have the same fields in another order. */
static enum mc_packet_layout layout_of(const char *text)
{
	static const char *const fields[] = {
		"magic",	"timestamp_begin", "timestamp_end",
		"content_size", "packet_size",	   "events_discarded"
	};
	const char *previous = text;

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		const char *place = strstr(text, fields[i]);

		if (!place || place < previous)
			return MC_PACKETS_UNKNOWN;
		previous = place;
	}
	if (!strstr(text, "lttng") || strstr(text, "uint32_t content_size"))
		return MC_PACKETS_UNKNOWN;
	return strstr(text, "packet_seq_num") ? MC_PACKETS_LTTNG_2_8 : MC_PACKETS_LTTNG_2_1;
}

bool mc_metadata_check(struct mc_metadata *metadata, const uint8_t *bytes, size_t size,
		       GError **error)
{
	struct mc_cursor file = { bytes, size, .big_endian = size && *bytes == PACKET_MAGIC >> 24 };
	g_autoptr(GString) text = g_string_new(NULL);
	bool packed = size && mc_cursor_number_at(file, 0, 4) == PACKET_MAGIC, ctf2;

	if (!size)
		return mc_fail(error,
			       "is empty, as after a full disk or the death of LTTng's daemons");
	if (!packed)
		g_string_append_len(text, (const char *)bytes, size);
	else if (!unpack(text, file, error))
		return false;
	ctf2 = *text->str == CTF2_SEPARATOR;
	if (!packed && !ctf2 && !g_str_has_prefix(text->str, "/* CTF 1.8"))
		return mc_fail(error, "is not CTF 1.8 or CTF 2");
	if (strlen(text->str) != text->len)
		return mc_fail(error, "is damaged: its text has a NUL");
	*metadata = (struct mc_metadata){
		.ctf2 = ctf2,
		.layout = layout_of(text->str),
		.clock_offset_ns =
			number_of(text->str, ctf2 ? "\"seconds\"" : "offset_s =") * NS_PER_SECOND +
			number_of(text->str, ctf2 ? "\"cycles\"" : "offset ="),
	};
	g_strlcpy(metadata->uuid, value_of(text->str, ctf2 ? "\"uid\"" : "uuid ="), MC_UUID_TEXT);
	if (!g_uuid_string_is_valid(metadata->uuid))
		*metadata->uuid = '\0';
	return check_text(text->str, ctf2 ? '}' : ';', error);
}
