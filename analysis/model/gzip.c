// SPDX-License-Identifier: MIT
#include "model/gzip.h"

#include <libdeflate.h>
#include <stdint.h>

#define LEVEL 3
#define DEFLATE_RATIO_LIMIT 1032

GByteArray *mc_gzip(const void *data, size_t size)
{
	struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(LEVEL);
	size_t room;
	uint8_t *packed;

	if (!deflater)
		g_error("out of memory");
	room = libdeflate_gzip_compress_bound(deflater, size);
	packed = g_malloc(room);
	size = libdeflate_gzip_compress(deflater, data, size, packed, room);
	libdeflate_free_compressor(deflater);
	return g_byte_array_new_take(packed, size);
}

char *mc_gunzip(const char *packed, size_t packed_size)
{
	struct libdeflate_decompressor *inflater;
	uint32_t size;
	char *text;

	if (packed_size < sizeof(size))
		return NULL;
	memcpy(&size, packed + packed_size - sizeof(size), sizeof(size));
	size = GUINT32_FROM_LE(size);
	if (size / DEFLATE_RATIO_LIMIT > packed_size || size == UINT32_MAX)
		return NULL;
	inflater = libdeflate_alloc_decompressor();
	text = g_try_malloc0(size + 1);
	if (!inflater || !text ||
	    libdeflate_gzip_decompress(inflater, packed, packed_size, text, size, NULL))
		g_clear_pointer(&text, g_free);
	libdeflate_free_decompressor(inflater);
	return text;
}
