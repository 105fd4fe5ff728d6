/* SPDX-License-Identifier: MIT */
/*
 * The rows of one process, whether the runtime or a sampler counts them, and their latest values.
 */
#ifndef MC_RECORD_COLLECTOR_ROWS_H
#define MC_RECORD_COLLECTOR_ROWS_H

#include "common/batch.h"
#include "record/collector/stacks.h"

/* Texts are ids from mc_rows_string(). */
struct mc_row_definition {
	mc_stack_id stack, owner;
	uint32_t op, scope, kernel_stack;
	uint8_t kind;
};

/* A row's values are the columns of a change, with its id in the first, and then its sizes. */
#define MC_VALUE_SIZES MC_CHANGES_COLUMNS
#define MC_ROW_VALUES (MC_VALUE_SIZES + MEMCALLER_SIZE_BUCKETS)
#define MC_VALUE(metric) (MC_CHANGES_METRICS + MC_METRIC_##metric)

/* Most are 0. Only those that have a bit in "nonzero" are stored, or looked at. */
struct mc_row_values {
	uint64_t nonzero;
	uint64_t at[MC_ROW_VALUES];
};

_Static_assert(MC_ROW_VALUES <= 64, "a bit for each value");

static inline void mc_value_set(struct mc_row_values *values, unsigned int index, uint64_t value)
{
	values->at[index] = value;
	values->nonzero |= (uint64_t)(value != 0) << index;
}

static inline uint64_t mc_value(const struct mc_row_values *values, unsigned int index)
{
	return values->nonzero >> index & 1 ? values->at[index] : 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument */
#define for_each_bit(index, bits)                                                          \
	for (uint64_t index, left = (bits); left && (index = __builtin_ctzll(left), true); \
	     left &= left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

struct mc_kept_row {
	struct mc_row_definition definition;
	uint8_t *values; /* packed: see rows.c */
};

struct mc_rows {
	struct mc_stacks stacks;
	GPtrArray *strings; /* by id */
	GHashTable *string_ids;
	GArray *rows; /* struct mc_kept_row, by id less 1 */
	GStringChunk *memory;
};

void mc_rows_init(struct mc_rows *rows);
void mc_rows_clear(struct mc_rows *rows);

/* 0 for NULL or "". */
uint32_t mc_rows_string(struct mc_rows *rows, const char *text);

/* Returns its id. Ids count from 1. */
uint32_t mc_rows_add(struct mc_rows *rows, const struct mc_row_definition *definition);

static inline const struct mc_row_definition *mc_rows_definition(const struct mc_rows *rows,
								 uint32_t id)
{
	return &g_array_index(rows->rows, struct mc_kept_row, id - 1).definition;
}

/* Returns false, with zeroes, for a row that has had no values yet. */
bool mc_rows_get(const struct mc_rows *rows, uint32_t id, struct mc_row_values *values);
void mc_rows_set(struct mc_rows *rows, const struct mc_row_values *values);

#endif /* MC_RECORD_COLLECTOR_ROWS_H */
