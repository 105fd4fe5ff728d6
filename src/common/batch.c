// SPDX-License-Identifier: MIT
#include "common/batch.h"

#include <string.h>
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

#define LONGEST_VARINT 10
/* Leaves room for the columns of later releases, and bounds what damaged data can inflate to. */
#define MOST_COLUMNS_READ 256
#define ZSTD_LEVEL 1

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

static inline void append(struct mc_batch_column *column, uint32_t position, uint64_t value)
{
	uint32_t zeros = position - column->count;
	uint64_t zigzag = value << 1 ^ -(value >> 63);
	uint8_t *next;

	if (G_UNLIKELY(column->size + zeros + LONGEST_VARINT > column->room)) {
		column->room = 4 * (column->size + zeros + LONGEST_VARINT);
		column->bytes = g_realloc(column->bytes, column->room);
	}
	next = column->bytes + column->size;
	if (zeros)
		next = (uint8_t *)memset(next, 0, zeros) + zeros;
	for (; zigzag >> 7; zigzag >>= 7)
		*next++ = zigzag | 0x80;
	*next++ = zigzag;
	column->size = next - column->bytes;
	column->count = position + 1;
}

void mc_batch_add(struct mc_batch_writer *writer, const uint64_t *entry)
{
	const struct mc_batch_format *format = &mc_batch_formats[writer->table];

	for (unsigned int i = 0; i < format->column_count; i++) {
		struct mc_batch_column *column = &writer->columns[i];

		if (entry[i] == column->previous)
			continue;
		append(column, writer->count, entry[i] - column->previous);
		if (format->columns[i][0] == '+')
			column->previous = entry[i];
	}
	writer->count++;
}

/* Returns the flags that say what was done. The ends of the columns are a list that ends with 0. */
static uint8_t compress(GByteArray *bytes G_GNUC_UNUSED, const size_t *ends G_GNUC_UNUSED)
{
#ifdef HAVE_ZSTD
	static ZSTD_CCtx *context;
	ZSTD_outBuffer out = { .size = bytes->len };
	ZSTD_inBuffer in = { bytes->data, 0, 0 };
	size_t left = !bytes->len;

	if (!context && !(context = ZSTD_createCCtx()))
		return 0;
	out.dst = g_malloc(out.size);
	ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	/* One wrong bit among the nodes could otherwise give many rows a plausible, wrong stack. */
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	ZSTD_CCtx_setPledgedSrcSize(context, bytes->len);
	/* A column that is a block of its own gets a code that suits its values. */
	for (; *ends && !left; ends++) {
		in.size = *ends;
		left = ZSTD_compressStream2(context, &out, &in,
					    ends[1] ? ZSTD_e_flush : ZSTD_e_end);
	}
	if (!left)
		g_byte_array_append(g_byte_array_set_size(bytes, 0), out.dst, out.pos);
	g_free(out.dst);
	return left ? 0 : MEMCALLER_BATCH_ZSTD;
#else
	return 0;
#endif
}

void mc_batch_pack(struct mc_batch_writer *writer, struct memcaller_batch *batch)
{
	const struct mc_batch_format *format = &mc_batch_formats[writer->table];
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	GString *names = g_string_new(NULL);
	size_t ends[MC_BATCH_MOST_COLUMNS + 1] = { 0 }, *end = ends;

	for (unsigned int i = 0; i < format->column_count; i++) {
		struct mc_batch_column *column = &writer->columns[i];

		if (!column->count)
			continue;
		if (column->count < writer->count)
			append(column, writer->count - 1, 0);
		g_string_append_printf(names, "%s%s", names->len ? " " : "", format->columns[i]);
		g_byte_array_append(bytes, column->bytes, column->size);
		*end++ = bytes->len;
		g_free(column->bytes);
	}
	batch->table = format->table;
	batch->count = writer->count;
	batch->flags = compress(bytes, ends);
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
	static _Thread_local ZSTD_DCtx *context;
	unsigned long long full = ZSTD_getFrameContentSize(packed, *size);

	if (full <= limit && (context || (context = ZSTD_createDCtx()))) {
		bytes = g_malloc(full);
		*size = ZSTD_decompressDCtx(context, bytes, full, packed, *size);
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

/* Returns NULL unless that many whole numbers follow, so that reading them needs no checks. */
static const uint8_t *skip_numbers(const uint8_t *next, const uint8_t *end, uint32_t count)
{
	for (unsigned int length = 0; count;) {
		uint64_t word = UINT64_MAX;

		if (count >= sizeof(word) && end - next >= (ptrdiff_t)sizeof(word))
			memcpy(&word, next, sizeof(word));
		/* The top bit of each byte that ends a number. */
		word = ~GUINT64_FROM_LE(word) & UINT64_C(0x8080808080808080);
		if (word && length + __builtin_ctzll(word) / 8 < LONGEST_VARINT) {
			count -= (word >> 7) * UINT64_C(0x0101010101010101) >> 56;
			length = __builtin_clzll(word) / 8;
			next += sizeof(word);
		} else if (next == end || length == LONGEST_VARINT) {
			return NULL;
		} else {
			length = *next++ & 0x80 ? length + 1 : 0;
			count -= !length;
		}
	}
	return next;
}

bool mc_batch_open(struct mc_batch_reader *reader, enum mc_batch_table table,
		   const struct memcaller_batch *batch)
{
	g_auto(GStrv) names = g_strsplit(batch->columns, " ", MOST_COLUMNS_READ);
	const uint8_t *next;
	uint64_t seen = 0;
	size_t size;

	*reader = (struct mc_batch_reader){ .bytes = g_base64_decode(batch->data, &size) };
	if (!batch->count || batch->count > MC_BATCH_MOST_ENTRIES)
		return false;
	if (batch->flags & MEMCALLER_BATCH_ZSTD)
		reader->bytes =
			decompress(reader->bytes, &size,
				   (size_t)batch->count * g_strv_length(names) * LONGEST_VARINT);
	next = reader->bytes;
	for (char **name = names; next && *name; name++) {
		int column = find_column(&mc_batch_formats[table], *name);

		if (column >= 0 && seen >> column & 1)
			return false;
		if (column >= 0) {
			seen |= UINT64_C(1) << column;
			reader->columns[reader->column_count++] =
				(struct mc_batch_place){ next, &reader->entry[column],
							 **name == '+' };
		}
		next = skip_numbers(next, reader->bytes + size, batch->count);
	}
	return next && next == reader->bytes + size;
}
