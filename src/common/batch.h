/* SPDX-License-Identifier: MIT */
/*
 * Packs entries of a table into the text of a memcaller:batch event, and unpacks them. An entry is
 * a uint64_t for each column, in the order of the lists below. docs/trace-format.md has the
 * encoding, and what each table means.
 */
#ifndef MC_COMMON_BATCH_H
#define MC_COMMON_BATCH_H

#include <glib.h>

#include "common/metrics.h"

#define MC_BATCH_MOST_ENTRIES 65536

enum mc_batch_table {
	MC_TABLE_FRAMES,
	MC_TABLE_NODES,
	MC_TABLE_ROWS,
	MC_TABLE_CHANGES,
	MC_TABLE_SIZES,
	MC_TABLE_COUNT
};

/* clang-format off */
enum { MC_FRAMES_ADDRESS, MC_FRAMES_GENERATION, MC_FRAMES_COLUMNS };
enum { MC_NODES_PARENT, MC_NODES_FRAME, MC_NODES_COLUMNS };
enum { MC_ROWS_KIND, MC_ROWS_OP, MC_ROWS_SCOPE, MC_ROWS_STACK, MC_ROWS_STACK_END, MC_ROWS_OWNER,
       MC_ROWS_OWNER_END, MC_ROWS_KERNEL_STACK, MC_ROWS_COLUMNS };
enum { MC_CHANGES_ROW, MC_CHANGES_TID, MC_CHANGES_THREAD, MC_CHANGES_FLAGS, MC_CHANGES_METRICS,
       MC_CHANGES_COLUMNS = MC_CHANGES_METRICS + MC_METRIC_COUNT };
enum { MC_SIZES_ROW, MC_SIZES_BUCKET, MC_SIZES_CALLS, MC_SIZES_COLUMNS };
/* clang-format on */

#define MC_BATCH_MOST_COLUMNS MC_CHANGES_COLUMNS

struct mc_batch_format {
	const char *table;
	unsigned int column_count;
	const char *columns[MC_BATCH_MOST_COLUMNS];
};

extern const struct mc_batch_format mc_batch_formats[MC_TABLE_COUNT];

/* Start it zeroed but for the table. */
struct mc_batch_writer {
	enum mc_batch_table table;
	uint32_t count;
	struct mc_batch_column {
		uint8_t *bytes;
		uint32_t size, room;
		uint32_t count; /* the entries after these are all 0, so far */
		uint64_t previous;
	} columns[MC_BATCH_MOST_COLUMNS];
};

/* The caller packs the entries before there are more than MC_BATCH_MOST_ENTRIES. */
void mc_batch_add(struct mc_batch_writer *writer, const uint64_t *entry);

/* Sets the batch's table, count, flags, columns and data, and empties the writer. */
void mc_batch_pack(struct mc_batch_writer *writer, struct memcaller_batch *batch);

/* Frees the text that mc_batch_pack() made. */
void mc_batch_clear(struct memcaller_batch *batch);

/* Returns -1 for a table that this release doesn't know. */
int mc_batch_find_table(const char *name);

struct mc_batch_reader {
	uint8_t *bytes; /* for g_free(), even after a failure */
	uint64_t entry[MC_BATCH_MOST_COLUMNS];
	unsigned int column_count;
	struct mc_batch_place {
		const uint8_t *next;
		uint64_t *value;
		bool differences;
	} columns[MC_BATCH_MOST_COLUMNS];
};

/* False if the batch is damaged. Columns that it lacks are 0, and unknown ones are ignored. */
bool mc_batch_open(struct mc_batch_reader *reader, enum mc_batch_table table,
		   const struct memcaller_batch *batch);

/* Call it at most batch->count times. The entry lasts until the next call. */
static inline const uint64_t *mc_batch_next(struct mc_batch_reader *reader)
{
	for (unsigned int i = reader->column_count; i--;) {
		struct mc_batch_place *column = &reader->columns[i];
		const uint8_t *next = column->next;
		uint64_t zigzag = *next & 0x7f;

		for (unsigned int shift = 7; *next++ & 0x80; shift += 7)
			zigzag |= (uint64_t)(*next & 0x7f) << shift;
		column->next = next;
		*column->value =
			(column->differences ? *column->value : 0) + (zigzag >> 1 ^ -(zigzag & 1));
	}
	return reader->entry;
}

#endif /* MC_COMMON_BATCH_H */
