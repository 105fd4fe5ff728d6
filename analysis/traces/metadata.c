// SPDX-License-Identifier: MIT
#include "traces/metadata.h"

#include <string.h>

#define PACKET_MAGIC 0x75d11d57
#define CTF2_SEPARATOR 0x1e

/* The offsets in a metadata packet's header. */
enum {
	CONTENT_BITS = 24,
	PACKET_BITS = 28,
	MAJOR = 35,
	HEADER_SIZE = 37
};

uint64_t mc_read_unsigned(const uint8_t *bytes, unsigned int size, bool big_endian)
{
	uint64_t value = 0;

	for (unsigned int i = 0; i < size; i++)
		value = value << 8 | bytes[big_endian ? i : size - 1 - i];
	return value;
}

static bool refuse_ctf2(GError **error)
{
	return mc_fail(error, "is CTF 2, which this memcaller can't read. Create the session with "
			      "--trace-format=ctf-1.8");
}

static bool unpack(GString *text, const uint8_t *bytes, size_t size, bool big_endian,
		   GError **error)
{
	for (size_t at = 0; at < size;) {
		uint64_t content, length;

		if (size - at < HEADER_SIZE)
			return mc_fail(error, "is cut short at byte %zu", size);
		content = mc_read_unsigned(bytes + at + CONTENT_BITS, 4, big_endian);
		length = mc_read_unsigned(bytes + at + PACKET_BITS, 4, big_endian);
		if (mc_read_unsigned(bytes + at, 4, big_endian) != PACKET_MAGIC ||
		    (content | length) % 8 || content / 8 < HEADER_SIZE || content > length)
			return mc_fail(error, "is damaged at byte %zu", at);
		if (bytes[at + MAJOR] == 2)
			return refuse_ctf2(error);
		if (content / 8 > size - at)
			return mc_fail(error, "is cut short at byte %zu", size);
		g_string_append_len(text, (const char *)bytes + at + HEADER_SIZE,
				    content / 8 - HEADER_SIZE);
		at += MIN(length / 8, size - at);
	}
	return true;
}

bool mc_metadata_parse(struct mc_metadata *metadata, const uint8_t *bytes, size_t size,
		       GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	bool big = size >= 4 && mc_read_unsigned(bytes, 4, true) == PACKET_MAGIC;
	bool little = size >= 4 && mc_read_unsigned(bytes, 4, false) == PACKET_MAGIC;

	*metadata =
		(struct mc_metadata){ .stream_ids = g_array_new(false, false, sizeof(uint64_t)) };
	if (!size)
		return mc_fail(error,
			       "is empty, as after a full disk or the death of LTTng's daemons");
	if (bytes[0] == CTF2_SEPARATOR)
		return refuse_ctf2(error);
	if (big || little) {
		if (!unpack(text, bytes, size, big, error))
			return false;
	} else {
		g_string_append_len(text, (const char *)bytes, size);
		if (!g_str_has_prefix(text->str, "/* CTF 1.8"))
			return mc_fail(error, "is not CTF 1.8");
	}
	if (strlen(text->str) != text->len)
		return mc_fail(error, "is damaged: its text has a NUL");
	return mc_tsdl_parse(metadata, text->str, error);
}

void mc_metadata_clear(struct mc_metadata *metadata)
{
	g_clear_pointer(&metadata->stream_ids, g_array_unref);
}
