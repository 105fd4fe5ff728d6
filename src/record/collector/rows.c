/* SPDX-License-Identifier: MIT */
/*
 * Packed values are a byte that tells their room, in steps, then an index and a LEB128 number for
 * each value that isn't 0, and then index 0. They move to a larger room when they outgrow theirs.
 */
#include "record/collector/rows.h"

#include <string.h>

#define ROOM_STEP 8
#define LARGEST_PACKED (2 + MC_ROW_VALUES * 11 + ROOM_STEP)

void mc_rows_init(struct mc_rows *rows)
{
	mc_stacks_init(&rows->stacks);
	rows->strings = g_ptr_array_new();
	g_ptr_array_add(rows->strings, NULL);
	rows->string_ids = g_hash_table_new(g_str_hash, g_str_equal);
	rows->rows = g_array_new(FALSE, FALSE, sizeof(struct mc_kept_row));
	rows->memory = g_string_chunk_new(4096);
}

void mc_rows_clear(struct mc_rows *rows)
{
	mc_stacks_clear(&rows->stacks);
	g_ptr_array_unref(rows->strings);
	g_hash_table_unref(rows->string_ids);
	g_array_unref(rows->rows);
	g_string_chunk_free(rows->memory);
}

uint32_t mc_rows_string(struct mc_rows *rows, const char *text)
{
	uint32_t id;
	char *copy;

	if (!text || !*text)
		return 0;
	id = GPOINTER_TO_UINT(g_hash_table_lookup(rows->string_ids, text));
	if (id)
		return id;
	copy = g_string_chunk_insert(rows->memory, text);
	g_hash_table_insert(rows->string_ids, copy, GUINT_TO_POINTER(rows->strings->len));
	g_ptr_array_add(rows->strings, copy);
	return rows->strings->len - 1;
}

uint32_t mc_rows_add(struct mc_rows *rows, const struct mc_row_definition *definition)
{
	struct mc_kept_row row = { .definition = *definition };

	return g_array_append_val(rows->rows, row)->len;
}

bool mc_rows_get(const struct mc_rows *rows, uint32_t id, struct mc_row_values *values)
{
	const uint8_t *next = g_array_index(rows->rows, struct mc_kept_row, id - 1).values;

	values->nonzero = 0;
	mc_value_set(values, MC_CHANGES_ROW, id);
	if (!next)
		return false;
	while (*++next) {
		unsigned int index = *next, shift = 0;
		uint64_t value = 0;

		do
			value |= (uint64_t)(*++next & 0x7f) << 7 * shift++;
		while (*next & 0x80);
		mc_value_set(values, index, value);
	}
	return true;
}

void mc_rows_set(struct mc_rows *rows, const struct mc_row_values *values)
{
	struct mc_kept_row *row =
		&g_array_index(rows->rows, struct mc_kept_row, values->at[MC_CHANGES_ROW] - 1);
	uint8_t packed[LARGEST_PACKED];
	size_t size = 1;

	for_each_bit(index, values->nonzero & ~(UINT64_C(1) << MC_CHANGES_ROW)) {
		uint64_t value = values->at[index];

		packed[size++] = index;
		for (; value >> 7; value >>= 7)
			packed[size++] = value | 0x80;
		packed[size++] = value;
	}
	packed[size++] = 0;
	if (row->values && size <= (size_t)row->values[0] * ROOM_STEP) {
		memcpy(row->values + 1, packed + 1, size - 1);
		return;
	}
	packed[0] = size / ROOM_STEP + 1;
	memset(packed + size, 0, ROOM_STEP);
	row->values = (uint8_t *)g_string_chunk_insert_len(rows->memory, (char *)packed,
							   (gssize)packed[0] * ROOM_STEP);
}
