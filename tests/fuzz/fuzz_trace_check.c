// SPDX-License-Identifier: MIT
/* The input is a metadata file, a stream and its index, with a separator between them. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "read/traces/traces.h"

#define SEPARATOR "\xfe\xfe"

/* A copy of its own, so that a read past its end is caught. */
static GBytes *take_part(const uint8_t **data, size_t *size)
{
	const uint8_t *end = memmem(*data, *size, SEPARATOR, strlen(SEPARATOR));
	size_t length = end ? (size_t)(end - *data) : *size;
	GBytes *part = g_bytes_new(*data, length);

	length += end ? strlen(SEPARATOR) : 0;
	*data += length;
	*size -= length;
	return part;
}

static void check_stream(const struct mc_metadata *metadata, GBytes *stream, GBytes *index)
{
	g_autoptr(GArray) packets = g_array_new(false, false, sizeof(struct mc_packet_header));
	g_autoptr(GByteArray) new_index = NULL;
	size_t size = g_bytes_get_size(stream);
	int fd = memfd_create("stream", 0);
	enum mc_stream_state state;
	uint64_t sound_size;

	if (size && write(fd, g_bytes_get_data(stream, NULL), size) != (ssize_t)size)
		g_error("cannot write the stream");
	state = mc_packets_scan(metadata->layout, fd, size, packets, &sound_size);
	close(fd);
	g_assert_true(state == MC_STREAM_WHOLE ? sound_size == size : sound_size < size);
	mc_index_is_harmless(packets, g_bytes_get_data(index, NULL), g_bytes_get_size(index));
	new_index = mc_index_new(packets, size);
	if (state == MC_STREAM_WHOLE &&
	    !mc_index_is_harmless(packets, new_index->data, new_index->len))
		g_error("the index of a whole stream doesn't match it");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) text = take_part(&data, &size);
	g_autoptr(GBytes) stream = take_part(&data, &size);
	g_autoptr(GBytes) index = take_part(&data, &size);
	struct mc_metadata metadata;

	if (mc_metadata_check(&metadata, g_bytes_get_data(text, NULL), g_bytes_get_size(text),
			      NULL) &&
	    metadata.layout != MC_PACKETS_UNKNOWN)
		check_stream(&metadata, stream, index);
	return 0;
}
