// SPDX-License-Identifier: MIT
#include "read/traces/metadata.h"

#include <string.h>

#define PACKET_MAGIC 0x75d11d57

/* The offsets in a metadata packet's header. */
enum {
	CONTENT_BITS = 24,
	PACKET_BITS = 28,
	MAJOR = 35,
	HEADER_SIZE = 37,
	CTF2_HEADER_SIZE = 44
};

uint64_t mc_read_unsigned(const uint8_t *bytes, unsigned int size, bool big_endian)
{
	uint64_t value = 0;

	for (unsigned int i = 0; i < size; i++)
		value = value << 8 | bytes[big_endian ? i : size - 1 - i];
	return value;
}

unsigned int mc_align_up(unsigned int offset, uint64_t align_bits)
{
	unsigned int align = MAX(align_bits / 8, 1);

	return (offset + align - 1) / align * align;
}

static bool unpack(GString *text, const uint8_t *bytes, size_t size, bool big_endian,
		   GError **error)
{
	for (size_t at = 0; at < size;) {
		uint64_t content, length, header;

		if (size - at < HEADER_SIZE)
			return mc_fail(error, "is cut short at byte %zu", size);
		header = bytes[at + MAJOR] == 2 ? CTF2_HEADER_SIZE : HEADER_SIZE;
		content = mc_read_unsigned(bytes + at + CONTENT_BITS, 4, big_endian);
		length = mc_read_unsigned(bytes + at + PACKET_BITS, 4, big_endian);
		if (mc_read_unsigned(bytes + at, 4, big_endian) != PACKET_MAGIC ||
		    (content | length) % 8 || content / 8 < header || content > length)
			return mc_fail(error, "is damaged at byte %zu", at);
		if (content / 8 > size - at)
			return mc_fail(error, "is cut short at byte %zu", size);
		g_string_append_len(text, (const char *)bytes + at + header, content / 8 - header);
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
	if (big || little) {
		if (!unpack(text, bytes, size, big, error))
			return false;
	} else {
		g_string_append_len(text, (const char *)bytes, size);
		if (!g_str_has_prefix(text->str, "/* CTF 1.8") && *text->str != MC_CTF2_SEPARATOR)
			return mc_fail(error, "is not CTF 1.8 or CTF 2");
	}
	if (strlen(text->str) != text->len)
		return mc_fail(error, "is damaged: its text has a NUL");
	if (!(*text->str == MC_CTF2_SEPARATOR ? mc_ctf2_parse : mc_tsdl_parse)(metadata, text->str,
									       error))
		return false;
	if (!metadata->places[MC_PACKET_MAGIC].size || !metadata->places[MC_PACKET_BITS].size ||
	    !metadata->places[MC_PACKET_CONTENT_BITS].size)
		metadata->header_size = 0;
	return true;
}

void mc_metadata_clear(struct mc_metadata *metadata)
{
	g_clear_pointer(&metadata->stream_ids, g_array_unref);
}
