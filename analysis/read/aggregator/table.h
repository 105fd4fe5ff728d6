/* SPDX-License-Identifier: MIT */
/* The structures that an image is made of. */
#ifndef MC_READ_AGGREGATOR_TABLE_H
#define MC_READ_AGGREGATOR_TABLE_H

#include "read/aggregator/aggregator.h"

/*
 * table.c: the rows of one process as the trace gives them, on a tree of addresses with no names
 * yet.
 */
#define MC_CHUNK_ROWS 4096
#define MC_CACHED_NODES 16384

struct mc_raw_frame {
	uint64_t address;
	uint32_t generation;
	uint32_t id;
};

/* What tells rows apart besides their stacks. Texts are ids in aggregator->strings. */
struct mc_raw_tags {
	uint32_t op, scope, kernel_stack, thread;
	int32_t tid;
	uint8_t kind;
	uint8_t flags;	 /* MEMCALLER_TOTALS_ESTIMATED and _OVERFLOW */
	uint8_t bucket;	 /* not a tag: see mc_raw_row.sizes */
	uint8_t history; /* nor this: enum mc_row_history */
};

/* How a row of totals stands to the window of --time. */
enum mc_row_history {
	MC_ROW_UNSEEN,
	MC_ROW_BEFORE_WINDOW,
	MC_ROW_IN_WINDOW,	/* its baseline has its counts from before */
	MC_ROW_FIRST_SEEN_LATE, /* its baseline has its first counts, which may predate the trace */
};

struct mc_raw_row {
	struct mc_stack stack, owner;
	struct mc_raw_tags tags;
	/* Most rows have calls of one size: those of tags.bucket, unless that is MC_MANY_SIZES. */
	union {
		uint64_t calls;
		struct mc_histogram *many;
	} sizes;
	union {
		uint64_t id;	      /* of totals: the trace's */
		uint64_t peak_number; /* of calls: the peak whose share the metrics hold */
	};
	uint64_t metrics[MC_METRIC_COUNT];
};

#define MC_MANY_SIZES UINT8_MAX

struct mc_raw_table {
	GArray *frames; /* struct mc_raw_frame; id 0 is unused */
	struct mc_stack_tree tree;
	GPtrArray *chunks; /* of rows, so that they can be freed as they are published */
	uint32_t row_count;
	GArray *baselines; /* struct mc_raw_row, by index, for --time */

	/* Batches give ids, and need none of these. Other events repeat whole stacks and keys. */
	GHashTable *frame_index;
	GHashTable *row_index;
};

struct mc_raw_table *mc_raw_table_new(void);
void mc_raw_table_free(struct mc_raw_table *table);

/* The stack with these addresses, which is added if it is new. All tables may share one cache. */
struct mc_stack mc_raw_table_stack(struct mc_raw_table *table, const struct mc_addresses *stack,
				   uint32_t cache[MC_CACHED_NODES]);

/* A zeroed row, with the next index. Rows may move when one is added. */
struct mc_raw_row *mc_raw_table_add_row(struct mc_raw_table *table);

/* Frees a chunk's rows, which must not be used again. */
void mc_raw_table_drop_chunk(struct mc_raw_table *table, unsigned int chunk);

static inline struct mc_raw_row *mc_raw_row_at(const struct mc_raw_table *table, uint32_t index)
{
	return (struct mc_raw_row *)table->chunks->pdata[index / MC_CHUNK_ROWS] +
	       index % MC_CHUNK_ROWS;
}

/* A view, which lasts until the row changes. */
static inline struct mc_histogram mc_raw_row_sizes(const struct mc_raw_row *row)
{
	if (row->tags.bucket == MC_MANY_SIZES)
		return *row->sizes.many;
	return (struct mc_histogram){ (uint64_t *)&row->sizes.calls, row->tags.bucket,
				      row->sizes.calls != 0 };
}

void mc_raw_row_add_size(struct mc_raw_row *row, unsigned int bucket, uint64_t calls);
void mc_raw_row_set_sizes(struct mc_raw_row *row, struct mc_histogram sizes);

/* Keeps a copy of the row's present counts. */
void mc_raw_table_set_baseline(struct mc_raw_table *table, uint32_t index);

/* live-blocks.c: the live blocks of one process, by address, in 20 to 30 bytes each. */
struct mc_live_block {
	uint64_t address; /* never 0 */
	uint64_t size;
	uint32_t owner;
};

/* Start at 0. */
struct mc_live_table {
	struct mc_live_shard *shards;
	GHashTable *huge; /* struct mc_live_block: those whose sizes don't fit in a slot */
};

/* The address must not be in the table. */
void mc_live_table_put(struct mc_live_table *table, const struct mc_live_block *block);

/* Removes the block, if there is one. */
bool mc_live_table_take(struct mc_live_table *table, uint64_t address, struct mc_live_block *block);

void mc_live_table_clear(struct mc_live_table *table);

/*
 * held.c: how much each row held at once, from the history of large blocks. Counters can't tell
 * blocks that were in use together from one block after another.
 */

/* Of one image. Start at 0. */
struct mc_held {
	struct mc_live_table blocks;
	GPtrArray *holders;
	GHashTable *by_row;
};

void mc_held_record(struct mc_held *held, const struct memcaller_block *event);

/* The most bytes that the row held in two or more blocks, or 0. */
uint64_t mc_held_most(const struct mc_held *held, uint64_t row);

void mc_held_clear(struct mc_held *held);

/* stack-map.c: copies stacks from a tree into a profile's, naming each frame and node once. */

/* Set the first six, and zero the rest. */
struct mc_stack_map {
	const struct mc_stack_tree *from; /* NULL if the stacks are the profile's already */
	uint32_t frame_count;
	/* A frame of that tree, as a module and an offset, or by name if it is the kernel's. */
	struct mc_frame (*describe)(const void *source, uint32_t frame, bool in_no_module);
	const void *source;
	struct mc_profile *into;
	struct mc_symbolizer *symbolizer; /* NULL to leave frames as they are described */

	/* Each pair is for other stacks, and for those whose outermost frame is in no module. */
	uint32_t *nodes[2];  /* the new node plus 1, or 0 */
	uint32_t *starts[2]; /* where a frame's list starts in "lists", or 0 */
	GArray *lists;	     /* each a count, then the ids of new frames, outermost first */
};

struct mc_stack mc_stack_map_get(struct mc_stack_map *map, struct mc_stack stack);
void mc_stack_map_clear(struct mc_stack_map *map);

#endif /* MC_READ_AGGREGATOR_TABLE_H */
