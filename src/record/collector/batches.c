/* SPDX-License-Identifier: MIT */
#include "record/collector/collector.h"

#include <string.h>

/* An event must fit in the smallest sub-buffer of memcaller's own session. */
#define EVENT_TEXT_BYTES 15360

typedef void entry_maker(const struct mc_rows *rows, uint32_t id, uint64_t *entry);

static void write_batch(const struct mc_batches *batches, struct mc_batch_writer *writer,
			uint32_t first)
{
	struct mc_image *image = batches->image;
	struct memcaller_batch batch = { .image = image->id,
					 .since_ns = MAX(image->sent.round_ns,
							 image->identity.start_ns),
					 .first = first };
	char text[EVENT_TEXT_BYTES + 1];
	size_t length, done = 0;

	if (!writer->count)
		return;
	mc_batch_pack(writer, &batch);
	length = strlen(batch.data);
	do {
		struct memcaller_batch part = batch;
		size_t size = MIN(length - done, EVENT_TEXT_BYTES);

		*(char *)mempcpy(text, batch.data + done, size) = '\0';
		done += size;
		part.data = text;
		part.sequence = image->sent.batches++;
		part.flags |= done < length ? MEMCALLER_BATCH_CONTINUED : 0;
		batches->probes->batch(&part);
	} while (done < length);
	mc_batch_clear(&batch);
}

static void frame_entry(const struct mc_rows *rows, uint32_t id, uint64_t *entry)
{
	entry[MC_FRAMES_ADDRESS] = mc_stacks_frame(&rows->stacks, id)->address;
	entry[MC_FRAMES_GENERATION] = mc_stacks_frame(&rows->stacks, id)->generation;
}

static void node_entry(const struct mc_rows *rows, uint32_t id, uint64_t *entry)
{
	entry[MC_NODES_PARENT] = id - rows->stacks.tree.nodes[id].parent;
	entry[MC_NODES_FRAME] = rows->stacks.tree.nodes[id].frame;
}

static void row_entry(const struct mc_rows *rows, uint32_t id, uint64_t *entry)
{
	const struct mc_row_definition *row = mc_rows_definition(rows, id);

	entry[MC_ROWS_KIND] = row->kind;
	entry[MC_ROWS_OP] = row->op;
	entry[MC_ROWS_SCOPE] = row->scope;
	entry[MC_ROWS_STACK] = mc_stack_node(row->stack);
	entry[MC_ROWS_STACK_END] = mc_stack_end(row->stack);
	entry[MC_ROWS_OWNER] = mc_stack_node(row->owner);
	entry[MC_ROWS_OWNER_END] = mc_stack_end(row->owner);
	entry[MC_ROWS_KERNEL_STACK] = row->kernel_stack;
}

/* Writes a table's entries from after *sent up to the last. */
static void define(const struct mc_batches *batches, enum mc_batch_table table, uint32_t *sent,
		   uint32_t last, entry_maker *make)
{
	struct mc_batch_writer writer = { .table = table };
	uint64_t entry[MC_BATCH_MOST_COLUMNS];

	while (*sent < last) {
		uint32_t first = *sent + 1;

		while (*sent < last && writer.count < MC_BATCH_MOST_ENTRIES) {
			make(&batches->image->rows, ++*sent, entry);
			mc_batch_add(&writer, entry);
		}
		write_batch(batches, &writer, first);
	}
}

void mc_batches_flush(struct mc_batches *batches)
{
	struct mc_image *image = batches->image;
	const struct mc_rows *rows = &image->rows;
	struct mc_sent *sent = &image->sent;

	while (sent->strings + 1 < rows->strings->len) {
		sent->strings++;
		batches->probes->string(&(struct memcaller_string){
			image->id, sent->strings, rows->strings->pdata[sent->strings] });
	}
	define(batches, MC_TABLE_FRAMES, &sent->frames, rows->stacks.frames->len, frame_entry);
	define(batches, MC_TABLE_NODES, &sent->nodes, rows->stacks.tree.count - 1, node_entry);
	define(batches, MC_TABLE_ROWS, &sent->rows, rows->rows->len, row_entry);
	write_batch(batches, &batches->changes, 0);
	write_batch(batches, &batches->sizes, 0);
}

void mc_batches_begin(struct mc_batches *batches, const struct mc_probes *probes,
		      struct mc_image *image)
{
	*batches = (struct mc_batches){ .probes = probes,
					.image = image,
					.changes.table = MC_TABLE_CHANGES,
					.sizes.table = MC_TABLE_SIZES };
}

void mc_batches_add(struct mc_batches *batches, const struct mc_row_values *before,
		    const struct mc_row_values *after)
{
	uint64_t change[MC_CHANGES_COLUMNS] = { 0 };

	if (batches->changes.count == MC_BATCH_MOST_ENTRIES ||
	    batches->sizes.count > MC_BATCH_MOST_ENTRIES - MEMCALLER_SIZE_BUCKETS)
		mc_batches_flush(batches);
	for_each_bit(i, before->nonzero | after->nonzero) {
		uint64_t value =
			mc_value(after, i) - (i < MC_CHANGES_METRICS ? 0 : mc_value(before, i));

		if (i < MC_VALUE_SIZES)
			change[i] = value;
		else if (value)
			mc_batch_add(&batches->sizes, (uint64_t[]){ change[MC_CHANGES_ROW],
								    i - MC_VALUE_SIZES, value });
	}
	mc_batch_add(&batches->changes, change);
}
