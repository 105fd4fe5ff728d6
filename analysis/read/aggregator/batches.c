// SPDX-License-Identifier: MIT
/*
 * Batches define an image's frames, nodes and rows once, and then carry what changed. Each id is
 * checked when it arrives. A table ends before its first bad entry, so all that it holds is sound.
 */
#include "common/batch.h"
#include "read/aggregator/image.h"

/* Far more than the base64 of the largest batch. */
#define LONGEST_DATA (64 << 20)

struct raw_frame {
	uint64_t address;
	uint32_t generation;
};

struct raw_node {
	uint32_t parent, frame;
	uint16_t depth;
};

struct mc_batch_state {
	GPtrArray *strings;
	GArray *frames;
	GArray *nodes;
	GPtrArray *rows;
	GString *data; /* of a batch that goes on in the next event, or NULL */
	bool cut;      /* an earlier part of that batch is missing */
};

static struct mc_batch_state *state_of(struct mc_aggregator_image *image)
{
	if (!image->batches) {
		image->batches = g_new0(struct mc_batch_state, 1);
		image->batches->strings = g_ptr_array_new();
		image->batches->rows = g_ptr_array_new();
		image->batches->frames = g_array_new(false, true, sizeof(struct raw_frame));
		image->batches->nodes = g_array_new(false, true, sizeof(struct raw_node));
		g_ptr_array_add(image->batches->strings, NULL);
		g_ptr_array_add(image->batches->rows, NULL);
		g_array_set_size(image->batches->frames, 1);
		g_array_set_size(image->batches->nodes, 1);
	}
	return image->batches;
}

void mc_batches_free(struct mc_batch_state *state)
{
	g_ptr_array_unref(state->strings);
	g_ptr_array_unref(state->rows);
	g_array_unref(state->frames);
	g_array_unref(state->nodes);
	if (state->data)
		g_string_free(state->data, true);
	g_free(state);
}

void mc_aggregator_string(struct mc_aggregator *aggregator, const struct memcaller_string *string)
{
	struct mc_aggregator_image *image = mc_aggregator_image(aggregator, string->image);

	/* After a gap, the entries that need a later string report the loss. */
	if (!image->totals_final && string->id == state_of(image)->strings->len)
		g_ptr_array_add(image->batches->strings,
				(void *)mc_profile_string(aggregator->profile, string->text));
}

static bool add_frame(struct mc_batch_state *state, const uint64_t *entry)
{
	struct raw_frame frame = { entry[MC_FRAMES_ADDRESS], entry[MC_FRAMES_GENERATION] };

	if (entry[MC_FRAMES_GENERATION] > UINT32_MAX)
		return false;
	g_array_append_val(state->frames, frame);
	return true;
}

static bool add_node(struct mc_batch_state *state, const uint64_t *entry)
{
	struct raw_node node = { state->nodes->len - entry[MC_NODES_PARENT], entry[MC_NODES_FRAME],
				 0 };

	if (entry[MC_NODES_PARENT] - 1 >= state->nodes->len ||
	    entry[MC_NODES_FRAME] - 1 >= state->frames->len - 1)
		return false;
	node.depth = g_array_index(state->nodes, struct raw_node, node.parent).depth + 1;
	if (node.depth > MEMCALLER_MAX_DEPTH)
		return false;
	g_array_append_val(state->nodes, node);
	return true;
}

static struct mc_addresses flatten(const struct mc_batch_state *state, uint32_t id, uint8_t end,
				   uint64_t *frames)
{
	struct mc_addresses stack = { .frames = frames, .end = end };

	while (id) {
		const struct raw_node *node = &g_array_index(state->nodes, struct raw_node, id);
		const struct raw_frame *frame =
			&g_array_index(state->frames, struct raw_frame, node->frame);

		frames[stack.depth++] = frame->address;
		stack.generation = MAX(stack.generation, frame->generation);
		id = node->parent;
	}
	return stack;
}

static bool add_row(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
		    const uint64_t *entry)
{
	struct mc_batch_state *state = image->batches;
	uint64_t frames[MEMCALLER_MAX_DEPTH], owner[MEMCALLER_MAX_DEPTH];
	struct mc_aggregator_row key = { .kind = entry[MC_ROWS_KIND] };

	if (entry[MC_ROWS_KIND] >= MEMCALLER_KIND_COUNT ||
	    MAX(entry[MC_ROWS_OP], MAX(entry[MC_ROWS_SCOPE], entry[MC_ROWS_KERNEL_STACK])) >=
		    state->strings->len ||
	    MAX(entry[MC_ROWS_STACK], entry[MC_ROWS_OWNER]) >= state->nodes->len ||
	    MAX(entry[MC_ROWS_STACK_END], entry[MC_ROWS_OWNER_END]) > MEMCALLER_STACK_UNREADABLE)
		return false;
	key.op = state->strings->pdata[entry[MC_ROWS_OP]];
	key.scope = state->strings->pdata[entry[MC_ROWS_SCOPE]];
	key.kernel_stack = state->strings->pdata[entry[MC_ROWS_KERNEL_STACK]];
	key.stack = flatten(state, entry[MC_ROWS_STACK], entry[MC_ROWS_STACK_END], frames);
	key.owner = flatten(state, entry[MC_ROWS_OWNER], entry[MC_ROWS_OWNER_END], owner);
	mc_aggregator_open_row(aggregator, image, state->rows->len, &key);
	g_ptr_array_add(state->rows, image->entries->pdata[image->entries->len - 1]);
	return true;
}

static bool add_change(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
		       const uint64_t *entry)
{
	const struct mc_batch_state *state = image->batches;
	uint64_t metrics[MC_METRIC_COUNT];
	struct mc_entry *row;

	if (entry[MC_CHANGES_ROW] - 1 >= state->rows->len - 1 ||
	    entry[MC_CHANGES_THREAD] >= state->strings->len || entry[MC_CHANGES_TID] > INT32_MAX)
		return false;
	row = state->rows->pdata[entry[MC_CHANGES_ROW]];
	for (int metric = 0; metric < MC_METRIC_COUNT; metric++) {
		metrics[metric] = row->metrics[metric] + entry[MC_CHANGES_METRICS + metric];
		if (metrics[metric] > INT64_MAX)
			return false;
	}
	if (image->round->first_ns > aggregator->window_ns.last_ns)
		return true;
	row->tid = entry[MC_CHANGES_TID];
	row->thread = state->strings->pdata[entry[MC_CHANGES_THREAD]];
	row->flags = entry[MC_CHANGES_FLAGS] | MEMCALLER_TOTALS_FIRST;
	mc_totals_update(aggregator, image, row, metrics);
	return true;
}

static bool add_size(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
		     const uint64_t *entry)
{
	const struct mc_batch_state *state = image->batches;
	struct mc_entry *row;

	if (entry[MC_SIZES_ROW] - 1 >= state->rows->len - 1 ||
	    entry[MC_SIZES_BUCKET] >= MEMCALLER_SIZE_BUCKETS || entry[MC_SIZES_CALLS] > INT64_MAX)
		return false;
	row = state->rows->pdata[entry[MC_SIZES_ROW]];
	if (image->round->first_ns >= aggregator->window_ns.first_ns &&
	    image->round->first_ns <= aggregator->window_ns.last_ns)
		mc_histogram_add(&row->sizes, entry[MC_SIZES_BUCKET], entry[MC_SIZES_CALLS]);
	return true;
}

/* Returns false if any of the batch is left out. */
static bool add_entries(struct mc_aggregator *aggregator, struct mc_aggregator_image *image,
			enum mc_batch_table table, const struct memcaller_batch *batch)
{
	struct mc_batch_state *state = image->batches;
	g_autofree uint64_t *entries = mc_batch_unpack(table, batch);
	bool sound = true;

	if (!entries || (table == MC_TABLE_FRAMES && batch->first != state->frames->len) ||
	    (table == MC_TABLE_NODES && batch->first != state->nodes->len) ||
	    (table == MC_TABLE_ROWS && batch->first != state->rows->len))
		return false;
	for (size_t i = 0; i < batch->count; i++) {
		const uint64_t *entry = entries + i * mc_batch_formats[table].column_count;

		if (table == MC_TABLE_CHANGES)
			sound &= add_change(aggregator, image, entry);
		else if (table == MC_TABLE_SIZES)
			sound &= add_size(aggregator, image, entry);
		else if (!(table == MC_TABLE_FRAMES  ? add_frame(state, entry)
			   : table == MC_TABLE_NODES ? add_node(state, entry)
						     : add_row(aggregator, image, entry)))
			return false;
	}
	return sound;
}

void mc_aggregator_batch(struct mc_aggregator *aggregator, const struct memcaller_batch *part)
{
	struct mc_aggregator_image *image = mc_aggregator_image(aggregator, part->image);
	int table = mc_batch_find_table(part->table);
	struct memcaller_batch batch = *part;
	g_autoptr(GString) data = NULL;
	struct mc_batch_state *state;

	/* A trace that is given twice repeats its batches, which must count once. */
	if (image->totals_final || part->sequence < image->next_batch)
		return;
	mc_image_unsettle(aggregator, image);
	state = state_of(image);
	data = g_steal_pointer(&state->data);
	if (part->sequence != image->next_batch) {
		image->bad_batches++;
		state->cut = data;
	}
	image->next_batch = part->sequence + UINT64_C(1);
	image->batch_is_open = part->flags & MEMCALLER_BATCH_CONTINUED;
	if (data && !state->cut && data->len < LONGEST_DATA)
		batch.data = g_string_append(data, part->data)->str;
	if (image->batch_is_open) {
		state->data = data ? g_steal_pointer(&data) : g_string_new(part->data);
		return;
	}
	mc_totals_begin_round(aggregator, image, part->since_ns);
	if (table >= 0 && !state->cut && !add_entries(aggregator, image, table, &batch))
		image->bad_batches++;
	state->cut = false;
}
