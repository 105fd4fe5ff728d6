// SPDX-License-Identifier: MIT
/*
 * Batches define an image's frames, nodes and rows once, and then carry what changed. Each id is
 * checked when it arrives. A table ends before its first bad entry, so all that it holds is sound.
 */
#include "common/batch.h"
#include "read/aggregator/image.h"

/* Far more than the base64 of the largest batch. */
#define LONGEST_DATA (64 << 20)
/* What struct mc_stack has room for. */
#define MOST_NODES (1 << 29)

void mc_aggregator_string(struct mc_aggregator *aggregator, const struct memcaller_string *string)
{
	struct mc_totals_state *totals =
		mc_totals_of(mc_aggregator_image(aggregator, string->image), true);
	uint32_t id = mc_aggregator_string_id(aggregator, string->text);

	/* After a gap, the entries that need a later string report the loss. */
	if (totals && string->id == totals->strings->len)
		g_array_append_val(totals->strings, id);
}

static bool read_string(const struct mc_totals_state *totals, uint64_t id, uint32_t *string)
{
	if (id < totals->strings->len)
		*string = g_array_index(totals->strings, uint32_t, id);
	return id < totals->strings->len;
}

static bool read_stack(const struct mc_raw_table *table, uint64_t node, uint64_t end,
		       struct mc_stack *stack)
{
	*stack = (struct mc_stack){ node, end };
	return node < table->tree.count && end <= MEMCALLER_STACK_UNREADABLE;
}

static bool add_frame(struct mc_raw_table *table, const uint64_t *entry)
{
	struct mc_raw_frame frame = { entry[MC_FRAMES_ADDRESS], entry[MC_FRAMES_GENERATION],
				      table->frames->len };

	if (entry[MC_FRAMES_GENERATION] > UINT32_MAX)
		return false;
	g_array_append_val(table->frames, frame);
	return true;
}

static bool add_node(struct mc_raw_table *table, uint16_t *depths, const uint64_t *entry)
{
	uint32_t id = table->tree.count, parent = id - entry[MC_NODES_PARENT];

	if (entry[MC_NODES_PARENT] - 1 >= id ||
	    entry[MC_NODES_FRAME] - 1 >= table->frames->len - 1 ||
	    depths[parent] == MEMCALLER_MAX_DEPTH || id == MOST_NODES)
		return false;
	depths[id] = depths[parent] + 1;
	mc_stack_tree_append(&table->tree, parent, entry[MC_NODES_FRAME]);
	return true;
}

static bool add_row(struct mc_raw_image *image, const uint64_t *entry)
{
	const struct mc_totals_state *totals = image->totals;
	struct mc_raw_tags tags = { .kind = entry[MC_ROWS_KIND] };
	struct mc_stack stack, owner;
	struct mc_raw_row *row;

	if (entry[MC_ROWS_KIND] >= MEMCALLER_KIND_COUNT ||
	    !read_string(totals, entry[MC_ROWS_OP], &tags.op) ||
	    !read_string(totals, entry[MC_ROWS_SCOPE], &tags.scope) ||
	    !read_string(totals, entry[MC_ROWS_KERNEL_STACK], &tags.kernel_stack) ||
	    !read_stack(image->tables[MC_TOTALS], entry[MC_ROWS_STACK], entry[MC_ROWS_STACK_END],
			&stack) ||
	    !read_stack(image->tables[MC_TOTALS], entry[MC_ROWS_OWNER], entry[MC_ROWS_OWNER_END],
			&owner))
		return false;
	row = mc_raw_table_add_row(image->tables[MC_TOTALS]);
	row->id = ++image->rows_seen;
	row->tags = tags;
	row->stack = stack;
	if (owner.node)
		row->owner = owner;
	return true;
}

static bool add_change(struct mc_raw_image *image, const uint64_t *entry)
{
	uint64_t index = entry[MC_CHANGES_ROW] - 1, metrics[MC_METRIC_COUNT], all_bits = 0;
	struct mc_raw_row *row;

	if (index >= image->tables[MC_TOTALS]->row_count || entry[MC_CHANGES_TID] > INT32_MAX)
		return false;
	row = mc_raw_row_at(image->tables[MC_TOTALS], index);
	for (int metric = 0; metric < MC_METRIC_COUNT; metric++) {
		metrics[metric] = row->metrics[metric] + entry[MC_CHANGES_METRICS + metric];
		all_bits |= metrics[metric];
	}
	if (all_bits > INT64_MAX ||
	    !read_string(image->totals, entry[MC_CHANGES_THREAD], &row->tags.thread))
		return false;
	row->tags.tid = entry[MC_CHANGES_TID];
	row->tags.flags = entry[MC_CHANGES_FLAGS];
	mc_totals_update(image, index, metrics, true);
	return true;
}

static bool add_size(struct mc_raw_table *table, const uint64_t *entry)
{
	if (entry[MC_SIZES_ROW] - 1 >= table->row_count ||
	    entry[MC_SIZES_BUCKET] >= MEMCALLER_SIZE_BUCKETS || entry[MC_SIZES_CALLS] > INT64_MAX)
		return false;
	mc_raw_row_add_size(mc_raw_row_at(table, entry[MC_SIZES_ROW] - 1), entry[MC_SIZES_BUCKET],
			    entry[MC_SIZES_CALLS]);
	return true;
}

/* Returns false if any of the batch is left out. */
static bool add_entries(struct mc_raw_image *image, enum mc_batch_table which,
			const struct memcaller_batch *batch)
{
	struct mc_batch_reader reader;
	struct mc_raw_table *table = image->tables[MC_TOTALS];
	GArray *depths = image->totals->depths;
	bool opened = mc_batch_open(&reader, which, batch), sound = opened;

	if (sound && which == MC_TABLE_NODES)
		g_array_set_size(depths, table->tree.count + batch->count);
	for (uint32_t i = 0; opened && i < batch->count && (sound || which >= MC_TABLE_CHANGES);
	     i++) {
		const uint64_t *entry = mc_batch_next(&reader);
		uint64_t id = batch->first + (uint64_t)i;

		if (which == MC_TABLE_FRAMES)
			sound = id == table->frames->len && add_frame(table, entry);
		else if (which == MC_TABLE_NODES)
			sound = id == table->tree.count &&
				add_node(table, (uint16_t *)depths->data, entry);
		else if (which == MC_TABLE_ROWS)
			sound = id - 1 == table->row_count && add_row(image, entry);
		else if (which == MC_TABLE_CHANGES)
			sound &= add_change(image, entry);
		else
			sound &= add_size(table, entry);
	}
	g_free(reader.bytes);
	return sound;
}

void mc_aggregator_batch(struct mc_aggregator *aggregator, const struct memcaller_batch *part)
{
	struct mc_raw_image *image = mc_aggregator_image(aggregator, part->image);
	struct mc_totals_state *totals = mc_totals_of(image, true);
	int table = mc_batch_find_table(part->table);
	struct memcaller_batch batch = *part;
	g_autoptr(GString) data = NULL;
	bool wanted;

	/* A trace that is given twice repeats its batches, which must count once. */
	if (!totals || part->sequence < image->next_batch)
		return;
	data = g_steal_pointer(&totals->continued);
	if (part->sequence != image->next_batch) {
		image->bad_batches++;
		totals->cut = data;
	}
	image->next_batch = part->sequence + UINT64_C(1);
	wanted = mc_totals_begin_round(image, part->since_ns) || table < MC_TABLE_CHANGES;
	if (data && data->len < LONGEST_DATA)
		batch.data = g_string_append(data, part->data)->str;
	if (part->flags & MEMCALLER_BATCH_CONTINUED) {
		totals->continued = data ? g_steal_pointer(&data) : g_string_new(part->data);
		return;
	}
	if (table >= 0 && wanted && !totals->cut && !add_entries(image, table, &batch))
		image->bad_batches++;
	totals->cut = false;
}
