/* SPDX-License-Identifier: MIT */
/* The input is a table, flags, a count, a line of column names, and then the data. */
#include <string.h>

#include "unpack-batch.h"

#define HEAD 3

/* Whatever unpacks must come back the same from being packed again. */
static void repack(enum mc_batch_table table, const uint64_t *entries, uint32_t count)
{
	size_t columns = mc_batch_formats[table].column_count;
	struct mc_batch_writer writer = { .table = table };
	struct memcaller_batch batch = { 0 };
	uint64_t *again;

	for (size_t i = 0; i < count; i++)
		mc_batch_add(&writer, entries + i * columns);
	mc_batch_pack(&writer, &batch);
	again = unpack(table, &batch);
	g_assert_true(again && !memcmp(again, entries, count * columns * sizeof(*entries)));
	g_free(again);
	mc_batch_clear(&batch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *newline = size > HEAD ? memchr(data + HEAD, '\n', size - HEAD) : NULL;
	uint64_t *entries;
	struct memcaller_batch batch = { 0 };

	if (!newline)
		return 0;
	batch.flags = data[1];
	batch.count = data[2] == UINT8_MAX ? MC_BATCH_MOST_ENTRIES + (data[1] >> 7) : data[2];
	batch.columns = g_strndup((const char *)data + HEAD, newline - data - HEAD);
	size -= newline + 1 - data;
	batch.data = data[0] >> 7 ? g_strndup((const char *)newline + 1, size)
				  : g_base64_encode(newline + 1, size);
	entries = unpack(data[0] % MC_TABLE_COUNT, &batch);
	if (entries && batch.count < UINT8_MAX)
		repack(data[0] % MC_TABLE_COUNT, entries, batch.count);
	g_free(entries);
	mc_batch_clear(&batch);
	return 0;
}
