// SPDX-License-Identifier: MIT
#include "read/aggregator/table.h"

#include <string.h>
#include <sys/mman.h>

#include "common/hash.h"

/* All chunks but the first are mapped, since malloc would keep them when they are dropped. */
#define CHUNK_SIZE (MC_CHUNK_ROWS * sizeof(struct mc_raw_row))

struct mc_raw_table *mc_raw_table_new(void)
{
	struct mc_raw_table *table = g_new0(struct mc_raw_table, 1);

	table->frames = g_array_set_size(g_array_new(false, true, sizeof(struct mc_raw_frame)), 1);
	table->chunks = g_ptr_array_new();
	mc_stack_tree_init(&table->tree);
	return table;
}

static void clear_sizes(void *data)
{
	struct mc_raw_row *row = data;

	if (row->tags.bucket == MC_MANY_SIZES) {
		mc_histogram_clear(row->sizes.many);
		g_free(row->sizes.many);
	}
	row->tags.bucket = row->sizes.calls = 0;
}

void mc_raw_table_drop_chunk(struct mc_raw_table *table, unsigned int chunk)
{
	struct mc_raw_row *rows = g_steal_pointer(&table->chunks->pdata[chunk]);

	for (uint32_t i = 0;
	     rows && i < MIN(table->row_count - chunk * MC_CHUNK_ROWS, MC_CHUNK_ROWS); i++)
		clear_sizes(&rows[i]);
	if (!chunk)
		g_free(rows);
	else if (rows)
		munmap(rows, CHUNK_SIZE);
}

void mc_raw_table_free(struct mc_raw_table *table)
{
	for (unsigned int chunk = 0; chunk < table->chunks->len; chunk++)
		mc_raw_table_drop_chunk(table, chunk);
	g_ptr_array_unref(table->chunks);
	g_array_unref(table->frames);
	mc_stack_tree_clear(&table->tree);
	g_clear_pointer(&table->baselines, g_array_unref);
	g_clear_pointer(&table->frame_index, g_hash_table_unref);
	g_clear_pointer(&table->row_index, g_hash_table_unref);
	g_free(table);
}

MC_DEFINE_KEY(frame, offsetof(struct mc_raw_frame, id))

static uint32_t frame_id(struct mc_raw_table *table, const struct mc_raw_frame *frame)
{
	const struct mc_raw_frame *known = g_hash_table_lookup(table->frame_index, frame);

	if (known)
		return known->id;
	g_array_append_vals(table->frames, frame, 1);
	g_hash_table_add(table->frame_index, g_memdup2(frame, sizeof(*frame)));
	return frame->id;
}

/* Most of a stack's outer parts were met not long ago. What the cache says of them is checked. */
struct mc_stack mc_raw_table_stack(struct mc_raw_table *table, const struct mc_addresses *stack,
				   uint32_t cache[MC_CACHED_NODES])
{
	uint64_t hash = 0;
	uint32_t node = 0;

	if (!table->frame_index)
		table->frame_index = g_hash_table_new_full(hash_frame, same_frame, g_free, NULL);
	for (unsigned int i = stack->frames.length; i--;) {
		struct mc_raw_frame frame = { stack->frames.numbers[i], stack->generation,
					      table->frames->len };
		uint32_t *hint = &cache[(hash = mc_mix(hash, frame.address)) % MC_CACHED_NODES];

		if (!*hint || *hint >= table->tree.count ||
		    table->tree.nodes[*hint].parent != node ||
		    !same_frame(&frame, &g_array_index(table->frames, struct mc_raw_frame,
						       table->tree.nodes[*hint].frame)))
			*hint = mc_stack_tree_child(&table->tree, node, frame_id(table, &frame));
		node = *hint;
	}
	return (struct mc_stack){ node, stack->end };
}

struct mc_raw_row *mc_raw_table_add_row(struct mc_raw_table *table)
{
	uint32_t index = table->row_count++;
	void **chunk;

	if (index % MC_CHUNK_ROWS == 0)
		g_ptr_array_add(table->chunks, NULL);
	chunk = &table->chunks->pdata[index / MC_CHUNK_ROWS];
	/* Most processes have few rows, so the first chunk grows by doubling. */
	if (index < MC_CHUNK_ROWS && !(index & (index - 1)))
		*chunk = g_renew(struct mc_raw_row, *chunk, MAX(2 * index, 1));
	else if (!*chunk)
		*chunk = mmap(NULL, CHUNK_SIZE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (*chunk == MAP_FAILED)
		g_error("out of memory");
	return memset(mc_raw_row_at(table, index), 0, sizeof(struct mc_raw_row));
}

void mc_raw_row_add_size(struct mc_raw_row *row, unsigned int bucket, uint64_t calls)
{
	if (!calls)
		return;
	if (row->tags.bucket == bucket || !mc_raw_row_sizes(row).length) {
		row->tags.bucket = bucket;
		row->sizes.calls = mc_saturating_add(row->sizes.calls, calls);
		return;
	}
	if (row->tags.bucket != MC_MANY_SIZES) {
		struct mc_histogram *many = g_new0(struct mc_histogram, 1);

		mc_histogram_add(many, row->tags.bucket, row->sizes.calls);
		row->tags.bucket = MC_MANY_SIZES;
		row->sizes.many = many;
	}
	mc_histogram_add(row->sizes.many, bucket, calls);
}

void mc_raw_row_set_sizes(struct mc_raw_row *row, struct mc_histogram sizes)
{
	clear_sizes(row);
	for (unsigned int i = 0; i < sizes.length; i++)
		mc_raw_row_add_size(row, sizes.first + i, sizes.counts[i]);
}

void mc_raw_table_set_baseline(struct mc_raw_table *table, uint32_t index)
{
	const struct mc_raw_row *row = mc_raw_row_at(table, index);
	struct mc_raw_row *baseline;

	if (!table->baselines) {
		table->baselines = g_array_new(false, true, sizeof(*row));
		g_array_set_clear_func(table->baselines, clear_sizes);
	}
	if (index >= table->baselines->len)
		g_array_set_size(table->baselines, table->row_count);
	baseline = &g_array_index(table->baselines, struct mc_raw_row, index);
	memcpy(baseline->metrics, row->metrics, sizeof(row->metrics));
	mc_raw_row_set_sizes(baseline, mc_raw_row_sizes(row));
}
