// SPDX-License-Identifier: MIT
#include "common/batch.h"

#include <string.h>
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

#include "base/cursor.h"

#define LONGEST_VARINT 10
/* Leaves room for the columns of later releases, and bounds what damaged data can inflate to. */
#define MOST_COLUMNS_READ 256
#define ZSTD_LEVEL 3

#define METRIC_NAME(id, name, ...) #name,

/* A column whose name begins with "+" holds each value's difference from the one before. */
const struct mc_batch_format mc_batch_formats[MC_TABLE_COUNT] = {
	{ "frames", MC_FRAMES_COLUMNS, { "+address", "generation" } },
	{ "nodes", MC_NODES_COLUMNS, { "parent", "frame" } },
	{ "rows",
	  MC_ROWS_COLUMNS,
	  { "kind", "op", "scope", "+stack", "stack_end", "owner", "owner_end", "kernel_stack" } },
	{ "changes",
	  MC_CHANGES_COLUMNS,
	  { "+row", "+tid", "thread", "flags", MEMCALLER_METRICS(METRIC_NAME) } },
	{ "sizes", MC_SIZES_COLUMNS, { "+row", "bucket", "calls" } },
};

static void append(struct mc_batch_column *column, uint32_t position, uint64_t value)
{
	uint32_t zeros = position - column->count;
	uint64_t zigzag = value << 1 ^ -(value >> 63);

	if (column->size + zeros + LONGEST_VARINT > column->room) {
		column->room = 2 * (column->size + zeros + LONGEST_VARINT);
		column->bytes = g_realloc(column->bytes, column->room);
	}
	for (; zeros; zeros--)
		column->bytes[column->size++] = 0;
	for (; zigzag >> 7; zigzag >>= 7)
		column->bytes[column->size++] = zigzag | 0x80;
	column->bytes[column->size++] = zigzag;
	column->count = position + 1;
}

void mc_batch_add(struct mc_batch_writer *writer, const uint64_t *entry)
{
	const struct mc_batch_format *format = &mc_batch_formats[writer->table];

	for (unsigned int i = 0; i < format->column_count; i++) {
		struct mc_batch_column *column = &writer->columns[i];

		if (entry[i] != column->previous)
			append(column, writer->count, entry[i] - column->previous);
		if (format->columns[i][0] == '+')
			column->previous = entry[i];
	}
	writer->count++;
}

/* Returns the flags that say what was done. */
static uint8_t compress(GByteArray *bytes G_GNUC_UNUSED)
{
#ifdef HAVE_ZSTD
	g_autofree uint8_t *packed = g_malloc(bytes->len);
	size_t size = ZSTD_compress(packed, bytes->len, bytes->data, bytes->len, ZSTD_LEVEL);

	if (!ZSTD_isError(size)) {
		g_byte_array_append(g_byte_array_set_size(bytes, 0), packed, size);
		return MEMCALLER_BATCH_ZSTD;
	}
#endif
	return 0;
}

void mc_batch_pack(struct mc_batch_writer *writer, struct memcaller_batch *batch)
{
	const struct mc_batch_format *format = &mc_batch_formats[writer->table];
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	GString *names = g_string_new(NULL);

	for (unsigned int i = 0; i < format->column_count; i++) {
		struct mc_batch_column *column = &writer->columns[i];

		if (!column->count)
			continue;
		if (column->count < writer->count)
			append(column, writer->count - 1, 0);
		g_string_append_printf(names, "%s%s", names->len ? " " : "", format->columns[i]);
		g_byte_array_append(bytes, column->bytes, column->size);
		g_free(column->bytes);
	}
	batch->table = format->table;
	batch->count = writer->count;
	batch->flags = compress(bytes);
	batch->columns = g_string_free(names, FALSE);
	batch->data = g_base64_encode(bytes->data, bytes->len);
	*writer = (struct mc_batch_writer){ .table = writer->table };
}

void mc_batch_clear(struct memcaller_batch *batch)
{
	g_free((char *)batch->columns);
	g_free((char *)batch->data);
}

int mc_batch_find_table(const char *name)
{
	for (int table = 0; table < MC_TABLE_COUNT; table++)
		if (!strcmp(name, mc_batch_formats[table].table))
			return table;
	return -1;
}

/* Frees what it is given. */
static uint8_t *decompress(uint8_t *packed, size_t *size G_GNUC_UNUSED, size_t limit G_GNUC_UNUSED)
{
	uint8_t *bytes = NULL;
#ifdef HAVE_ZSTD
	unsigned long long full = ZSTD_getFrameContentSize(packed, *size);

	if (full <= limit) {
		bytes = g_malloc(full);
		*size = ZSTD_decompress(bytes, full, packed, *size);
		if (ZSTD_isError(*size))
			g_clear_pointer(&bytes, g_free);
	}
#endif
	g_free(packed);
	return bytes;
}

static int find_column(const struct mc_batch_format *format, const char *name)
{
	for (unsigned int i = 0; i < format->column_count; i++)
		if (!strcmp(name + (*name == '+'),
			    format->columns[i] + (*format->columns[i] == '+')))
			return i;
	return -1;
}

uint64_t *mc_batch_unpack(enum mc_batch_table table, const struct memcaller_batch *batch)
{
	const struct mc_batch_format *format = &mc_batch_formats[table];
	g_auto(GStrv) names = g_strsplit(batch->columns, " ", MOST_COLUMNS_READ);
	g_autofree uint64_t *entries = NULL;
	size_t size;
	g_autofree uint8_t *bytes = g_base64_decode(batch->data, &size);
	struct mc_cursor cursor;

	if (!batch->count || batch->count > MC_BATCH_MOST_ENTRIES)
		return NULL;
	if (batch->flags & MEMCALLER_BATCH_ZSTD)
		bytes = decompress(bytes, &size,
				   (size_t)batch->count * g_strv_length(names) * LONGEST_VARINT);
	if (!bytes)
		return NULL;
	cursor = mc_cursor_native(bytes, size);
	entries = g_new0(uint64_t, (size_t)batch->count * format->column_count);
	for (char **name = names; *name; name++) {
		int column = find_column(format, *name);
		uint64_t previous = 0;

		for (size_t i = 0; i < batch->count && !cursor.failed; i++) {
			uint64_t zigzag = mc_cursor_uleb(&cursor),
				 value = zigzag >> 1 ^ -(zigzag & 1);

			if (**name == '+')
				value = previous += value;
			if (column >= 0)
				entries[i * format->column_count + column] = value;
		}
	}
	return cursor.failed || cursor.left ? NULL : g_steal_pointer(&entries);
}
