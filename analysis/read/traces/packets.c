// SPDX-License-Identifier: MIT
#include "read/traces/packets.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define STREAM_MAGIC 0xc1fc1fc1
#define INDEX_MAGIC 0xc1f1dcc1

/* LTTng's index, version 1.0. It is big-endian. */
struct index_header {
	uint32_t magic, major, minor, entry_size;
};

struct index_entry {
	uint64_t offset, packet_bits, content_bits, begin, end, discarded, stream_id;
};

static bool all_zero(const uint8_t *bytes, size_t size)
{
	return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
}

static bool is_declared(const struct mc_metadata *metadata, uint64_t stream_id)
{
	for (unsigned int i = 0; i < metadata->stream_ids->len; i++) {
		if (g_array_index(metadata->stream_ids, uint64_t, i) == stream_id)
			return true;
	}
	return !metadata->places[MC_PACKET_STREAM_ID].size;
}

/* Besides nonsense, this refuses the all-ones values that babeltrace2 takes for "absent". */
static bool is_sound(const struct mc_metadata *metadata, const uint64_t *fields,
		     const struct mc_packet *previous)
{
	uint64_t bits = fields[MC_PACKET_BITS], content = fields[MC_PACKET_CONTENT_BITS];

	for (int field = 0; field < MC_PACKET_FIELD_COUNT; field++) {
		if (fields[field] > INT64_MAX && (field != MC_PACKET_DISCARDED || !~fields[field]))
			return false;
	}
	return fields[MC_PACKET_MAGIC] == STREAM_MAGIC && bits % 8 == 0 && content <= bits &&
	       content / 8 >= metadata->header_size &&
	       (previous ? fields[MC_PACKET_STREAM_ID] == previous->fields[MC_PACKET_STREAM_ID]
			 : is_declared(metadata, fields[MC_PACKET_STREAM_ID]));
}

static bool could_start_packet(const struct mc_metadata *metadata, const uint8_t *bytes,
			       size_t size)
{
	const struct mc_packet_place *magic = &metadata->places[MC_PACKET_MAGIC];

	return size < magic->offset + magic->size ||
	       mc_read_unsigned(bytes + magic->offset, magic->size, metadata->big_endian) ==
		       STREAM_MAGIC;
}

enum mc_stream_state mc_packets_scan(const struct mc_metadata *metadata, int fd, uint64_t size,
				     GArray *packets, uint64_t *sound_size)
{
	uint8_t header[MC_MAX_HEADER_SIZE];
	struct mc_packet packet, previous = { 0 };

	for (*sound_size = 0; *sound_size < size; previous = packet) {
		ssize_t got = pread(fd, header, MIN(metadata->header_size, size - *sound_size),
				    *sound_size);

		if (got < 0)
			return MC_STREAM_DAMAGED;
		if (all_zero(header, got))
			return MC_STREAM_CUT;
		if ((size_t)got < metadata->header_size)
			return could_start_packet(metadata, header, got) ? MC_STREAM_CUT
									 : MC_STREAM_DAMAGED;
		packet.offset = *sound_size;
		for (int field = 0; field < MC_PACKET_FIELD_COUNT; field++)
			packet.fields[field] = mc_read_unsigned(
				header + metadata->places[field].offset,
				metadata->places[field].size, metadata->big_endian);
		if (!is_sound(metadata, packet.fields, packet.offset ? &previous : NULL))
			return MC_STREAM_DAMAGED;
		g_array_append_val(packets, packet);
		if (packet.fields[MC_PACKET_BITS] / 8 > size - packet.offset)
			return MC_STREAM_CUT;
		*sound_size += packet.fields[MC_PACKET_BITS] / 8;
	}
	return MC_STREAM_WHOLE;
}

bool mc_packets_overlap(const GArray *packets)
{
	for (unsigned int i = 1; i < packets->len; i++) {
		const struct mc_packet *packet = &g_array_index(packets, struct mc_packet, i);

		if (packet->fields[MC_PACKET_BEGIN] < packet[-1].fields[MC_PACKET_END])
			return true;
	}
	return false;
}

uint64_t mc_first_packet_number(const char *path)
{
	/* Where every release since 2.8 has it, in both versions of CTF. */
	enum {
		NUMBER = 64
	};
	uint8_t header[NUMBER + sizeof(uint64_t)];
	FILE *file = fopen(path, "re");
	bool whole = file && fread(header, sizeof(header), 1, file), big_endian;

	if (file)
		fclose(file);
	big_endian = whole && mc_read_unsigned(header, 4, true) == STREAM_MAGIC;
	if (!whole || mc_read_unsigned(header, 4, big_endian) != STREAM_MAGIC)
		return 0;
	return mc_read_unsigned(header + NUMBER, sizeof(uint64_t), big_endian);
}

static struct index_entry entry_for(const struct mc_packet *packet, uint64_t bits)
{
	const uint64_t *fields = packet->fields;

	/* A packet that was never closed has no end. */
	return (struct index_entry){
		.offset = GUINT64_TO_BE(packet->offset),
		.packet_bits = GUINT64_TO_BE(bits),
		.content_bits = GUINT64_TO_BE(MIN(fields[MC_PACKET_CONTENT_BITS], bits)),
		.begin = GUINT64_TO_BE(fields[MC_PACKET_BEGIN]),
		.end = GUINT64_TO_BE(MAX(fields[MC_PACKET_BEGIN], fields[MC_PACKET_END])),
		.discarded = GUINT64_TO_BE(fields[MC_PACKET_DISCARDED]),
		.stream_id = GUINT64_TO_BE(fields[MC_PACKET_STREAM_ID]),
	};
}

bool mc_index_is_harmless(const GArray *packets, const uint8_t *index, size_t size)
{
	/* From version 1.1, an entry has two more fields, which are read whatever its size. */
	size_t entry_size, least = sizeof(struct index_entry);
	struct index_header header;

	if (size < sizeof(header))
		return true;
	memcpy(&header, index, sizeof(header));
	if (GUINT32_FROM_BE(header.magic) != INDEX_MAGIC)
		return true;
	entry_size = GUINT32_FROM_BE(header.entry_size);
	least += header.minor ? 2 * sizeof(uint64_t) : 0;
	if (entry_size < least || (size - sizeof(header)) / entry_size != packets->len)
		return false;
	for (unsigned int i = 0; i < packets->len; i++) {
		const struct mc_packet *packet = &g_array_index(packets, struct mc_packet, i);
		struct index_entry entry, right = entry_for(packet, packet->fields[MC_PACKET_BITS]);

		memcpy(&entry, index + sizeof(header) + i * entry_size, sizeof(entry));
		if (entry.offset != right.offset || entry.packet_bits != right.packet_bits ||
		    entry.begin != right.begin)
			return false;
	}
	return true;
}

GByteArray *mc_index_new(const GArray *packets, uint64_t file_size)
{
	struct index_header header = { GUINT32_TO_BE(INDEX_MAGIC), GUINT32_TO_BE(1), 0,
				       GUINT32_TO_BE(sizeof(struct index_entry)) };
	GByteArray *index =
		g_byte_array_append(g_byte_array_new(), (uint8_t *)&header, sizeof(header));

	for (unsigned int i = 0; i < packets->len; i++) {
		const struct mc_packet *packet = &g_array_index(packets, struct mc_packet, i);
		uint64_t end = i + 1 < packets->len ? packet[1].offset : file_size;
		struct index_entry entry = entry_for(packet, (end - packet->offset) * 8);

		g_byte_array_append(index, (uint8_t *)&entry, sizeof(entry));
	}
	return index;
}
