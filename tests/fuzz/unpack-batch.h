/* SPDX-License-Identifier: MIT */
#ifndef MC_TESTS_UNPACK_BATCH_H
#define MC_TESTS_UNPACK_BATCH_H

#include "common/batch.h"

/* All of a batch's entries, for g_free(), or NULL if it is damaged. */
static inline uint64_t *unpack(enum mc_batch_table table, const struct memcaller_batch *batch)
{
	size_t columns = mc_batch_formats[table].column_count;
	struct mc_batch_reader reader;
	uint64_t *entries = NULL;

	if (mc_batch_open(&reader, table, batch))
		entries = g_new(uint64_t, batch->count * columns);
	for (size_t i = 0; entries && i < batch->count; i++)
		memcpy(entries + i * columns, mc_batch_next(&reader), columns * sizeof(*entries));
	g_free(reader.bytes);
	return entries;
}

#endif /* MC_TESTS_UNPACK_BATCH_H */
