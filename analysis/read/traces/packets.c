// SPDX-License-Identifier: MIT
#include "read/traces/traces.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/cursor.h"

#define STREAM_MAGIC 0xc1fc1fc1
#define INDEX_MAGIC 0xc1f1dcc1
#define LONGEST_HEADER 84
#define UUID_SIZE 16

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

/*
 * A header ends with the count of discarded events and the CPU. The count is an unsigned long, so
 * these take 8 or 12 bytes.
 */
static struct mc_packet_header read_header(struct mc_cursor *bytes, enum mc_packet_layout layout)
{
	size_t added_in_2_8 = layout == MC_PACKETS_LTTNG_2_8 ? sizeof(uint64_t) : 0;
	struct mc_packet_header header = { 0 };

	bytes->big_endian = bytes->left > 1 && bytes->next[0] == STREAM_MAGIC >> 24 &&
			    bytes->next[1] == (STREAM_MAGIC >> 16 & 0xff);
	header.magic = mc_cursor_number(bytes, sizeof(uint32_t));
	mc_cursor_take(bytes, UUID_SIZE);
	header.stream_id = mc_cursor_number(bytes, sizeof(uint32_t));
	mc_cursor_take(bytes, added_in_2_8);
	header.begin = mc_cursor_word(bytes);
	header.end = mc_cursor_word(bytes);
	header.content_bits = mc_cursor_word(bytes);
	header.bits = mc_cursor_word(bytes);
	header.number = mc_cursor_number(bytes, added_in_2_8);
	mc_cursor_take(bytes, 2 * sizeof(uint32_t));
	return header;
}

/* Besides nonsense, this refuses the all-ones values that babeltrace2 takes for "absent". */
static bool is_sound(const struct mc_packet_header *header, size_t size)
{
	return header->magic == STREAM_MAGIC &&
	       (header->begin | header->end | header->bits | header->number) <= INT64_MAX &&
	       header->bits % 8 == 0 && header->content_bits <= header->bits &&
	       header->content_bits / 8 >= size;
}

enum mc_stream_state mc_packets_scan(enum mc_packet_layout layout, int fd, uint64_t size,
				     GArray *packets, uint64_t *sound_size)
{
	struct mc_packet_header header;
	uint8_t bytes[LONGEST_HEADER];

	for (*sound_size = 0; *sound_size < size; *sound_size += header.bits / 8) {
		ssize_t got = pread(fd, bytes, MIN(sizeof(bytes), size - *sound_size), *sound_size);
		struct mc_cursor rest = { bytes, .left = MAX(got, 0) };
		bool cut;

		header = read_header(&rest, layout);
		header.offset = *sound_size;
		cut = header.bits / 8 > size - header.offset;
		if (got < 0)
			return MC_STREAM_DAMAGED;
		if (all_zero(bytes, got) || (size_t)got < sizeof(header.magic))
			return MC_STREAM_CUT;
		if (rest.failed || (cut && rest.left < sizeof(uint32_t)))
			return header.magic == STREAM_MAGIC ? MC_STREAM_CUT : MC_STREAM_DAMAGED;
		if (!is_sound(&header, got - rest.left) ||
		    (packets->len && header.stream_id != mc_packet_at(packets, 0)->stream_id))
			return MC_STREAM_DAMAGED;
		g_array_append_val(packets, header);
		if (cut)
			return MC_STREAM_CUT;
	}
	return MC_STREAM_WHOLE;
}

uint64_t mc_first_packet_number(const char *path)
{
	uint8_t bytes[LONGEST_HEADER];
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? 0 : read(fd, bytes, sizeof(bytes));
	struct mc_cursor rest = { bytes, .left = MAX(got, 0) };
	struct mc_packet_header header = read_header(&rest, MC_PACKETS_LTTNG_2_8);

	if (fd >= 0)
		close(fd);
	return is_sound(&header, got - rest.left) && header.begin <= header.end ? header.number : 0;
}

/* A packet that was never closed has no end. babeltrace2 takes discards from the packet itself. */
static struct index_entry entry_for(const struct mc_packet_header *packet, uint64_t bits)
{
	return (struct index_entry){
		.offset = GUINT64_TO_BE(packet->offset),
		.packet_bits = GUINT64_TO_BE(bits),
		.content_bits = GUINT64_TO_BE(MIN(packet->content_bits, bits)),
		.begin = GUINT64_TO_BE(packet->begin),
		.end = GUINT64_TO_BE(MAX(packet->begin, packet->end)),
		.stream_id = GUINT64_TO_BE(packet->stream_id),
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
		const struct mc_packet_header *packet = mc_packet_at(packets, i);
		struct index_entry entry, right = entry_for(packet, packet->bits);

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
		const struct mc_packet_header *packet = mc_packet_at(packets, i);
		uint64_t end = i + 1 < packets->len ? packet[1].offset : file_size;
		struct index_entry entry = entry_for(packet, (end - packet->offset) * 8);

		g_byte_array_append(index, (uint8_t *)&entry, sizeof(entry));
	}
	return index;
}
