/* SPDX-License-Identifier: MIT */
#include "record/samplers/rows.h"

#include <math.h>

#include "common/hash.h"
#include "record/samplers/events.h"

/* The most rows, texts and nodes that a process gets. The rest go to an overflow row. */
#define MOST_DISTINCT 100000
#define MOST_NODES (40 * MOST_DISTINCT)

struct mc_sampled_row {
	struct mc_sampled_key key;
	struct mc_sampled_counts counts;
	struct mc_sampled_counts emitted;
	struct mc_sampled_row *next_changed;
	uint32_t id; /* 0 until it is emitted */
};

static unsigned int hash_key(const void *data)
{
	const struct mc_sampled_key *key = data;
	uint64_t hash = mc_mix(key->kind, (uint64_t)key->stack << 32 | key->owner);

	return mc_hash_pointer(mc_hash_pointer(hash, key->thread), key->kernel_stack);
}

static gboolean same_key(const void *left, const void *right)
{
	const struct mc_sampled_key *a = left, *b = right;

	return a->stack == b->stack && a->owner == b->owner && a->op == b->op &&
	       a->thread == b->thread && a->kernel_stack == b->kernel_stack && a->kind == b->kind &&
	       a->overflow == b->overflow;
}

void mc_sampled_rows_init(struct mc_sampled_rows *rows)
{
	rows->changed = NULL;
	rows->rows = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
	mc_stacks_init(&rows->stacks);
	rows->image_nodes = g_array_new(FALSE, TRUE, sizeof(uint32_t));
	rows->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void mc_sampled_rows_clear(struct mc_sampled_rows *rows)
{
	g_hash_table_unref(rows->rows);
	mc_stacks_clear(&rows->stacks);
	g_array_unref(rows->image_nodes);
	g_hash_table_unref(rows->texts);
}

mc_stack_id mc_sampled_rows_stack(struct mc_sampled_rows *rows, const struct memcaller_stack *stack)
{
	return rows->stacks.tree.count < MOST_NODES ? mc_stacks_intern(&rows->stacks, stack) : 0;
}

const char *mc_sampled_rows_text(struct mc_sampled_rows *rows, const char *text)
{
	char *stored = g_hash_table_lookup(rows->texts, text);

	if (!stored && g_hash_table_size(rows->texts) < MOST_DISTINCT) {
		stored = g_strdup(text);
		g_hash_table_add(rows->texts, stored);
	}
	return stored;
}

static struct mc_sampled_row *find_row(struct mc_sampled_rows *rows,
				       const struct mc_sampled_key *wanted)
{
	struct mc_sampled_key key = *wanted;
	struct mc_sampled_row *row = g_hash_table_lookup(rows->rows, &key);

	if (!row && g_hash_table_size(rows->rows) >= MOST_DISTINCT) {
		key = (struct mc_sampled_key){ .kind = key.kind, .op = key.op, .overflow = true };
		row = g_hash_table_lookup(rows->rows, &key);
	}
	if (!row) {
		row = g_new0(struct mc_sampled_row, 1);
		row->key = key;
		g_hash_table_add(rows->rows, row);
	}
	return row;
}

void mc_sampled_rows_add(struct mc_sampled_rows *rows, const struct mc_sampled_key *key,
			 const struct mc_sampled_counts *counts)
{
	struct mc_sampled_row *row;

	if (!counts->calls)
		return;
	row = find_row(rows, key);
	if (row->counts.calls == row->emitted.calls) {
		row->next_changed = rows->changed;
		rows->changed = row;
	}
	mc_sampled_counts_add(&row->counts, counts);
}

void mc_sampled_rows_fold(struct mc_sampled_rows *rows, struct mc_sampled_rows *into,
			  const char *reason)
{
	for (struct mc_sampled_row *row; (row = rows->changed); rows->changed = row->next_changed) {
		struct mc_sampled_key key = { .kind = row->key.kind,
					      .op = row->key.op,
					      .kernel_stack = reason };
		struct mc_sampled_counts counts = {
			.calls = row->counts.calls - row->emitted.calls,
			.bytes = row->counts.bytes - row->emitted.bytes,
			.time_ns = row->counts.time_ns - row->emitted.time_ns,
		};

		if (row->key.kernel_stack)
			key.kernel_stack = mc_sampled_rows_text(into, row->key.kernel_stack);
		mc_sampled_rows_add(into, &key, &counts);
		row->emitted = row->counts;
	}
}

/* Each sampled stack stands for a period's worth of faults, or for all of them if fewer. */
static uint64_t standard_error(const struct mc_sampled_counts *counts)
{
	double calls =
		sqrt((double)counts->inferred * MIN(counts->inferred, MC_SPARSE_STACK_PERIOD));

	return calls * ((double)counts->bytes / (double)counts->calls);
}

static uint32_t copy_node(const struct mc_sampled_rows *rows, uint32_t node, struct mc_stacks *into)
{
	uint32_t *copy = &g_array_index(rows->image_nodes, uint32_t, node);

	if (node && !*copy) {
		struct mc_stack_node ours = rows->stacks.tree.nodes[node];
		const struct mc_address_frame *frame = mc_stacks_frame(&rows->stacks, ours.frame);

		*copy = mc_stacks_add(into, copy_node(rows, ours.parent, into), frame->address,
				      frame->generation);
	}
	return *copy;
}

static mc_stack_id copy_stack(const struct mc_sampled_rows *rows, mc_stack_id stack,
			      struct mc_stacks *into)
{
	return mc_stack_of(copy_node(rows, mc_stack_node(stack), into), mc_stack_end(stack));
}

static uint32_t define_row(const struct mc_sampled_rows *rows, const struct mc_sampled_key *key,
			   struct mc_rows *into)
{
	struct mc_row_definition definition = {
		.kind = key->kind,
		.op = mc_rows_string(into, key->op),
		.kernel_stack = mc_rows_string(into, key->kernel_stack),
		.stack = copy_stack(rows, key->stack, &into->stacks),
		.owner = copy_stack(rows, key->owner, &into->stacks),
	};

	return mc_rows_add(into, &definition);
}

static void emit_row(struct mc_sampled_row *row, struct mc_collector *collector,
		     struct mc_image *image)
{
	const struct mc_perf_thread *thread = row->key.thread;
	struct mc_row_values values = { 0 };

	mc_value_set(&values, MC_CHANGES_ROW, row->id);
	mc_value_set(&values, MC_CHANGES_TID, thread ? thread->tid : 0);
	mc_value_set(&values, MC_CHANGES_THREAD,
		     thread ? mc_rows_string(&image->rows, thread->name) : 0);
	mc_value_set(&values, MC_CHANGES_FLAGS,
		     (row->counts.inferred ? MEMCALLER_TOTALS_ESTIMATED : 0) |
			     (row->key.overflow ? MEMCALLER_TOTALS_OVERFLOW : 0));
	mc_value_set(&values, MC_VALUE(CALLS), row->counts.calls);
	mc_value_set(&values, MC_VALUE(BYTES), row->counts.bytes);
	mc_value_set(&values, MC_VALUE(BYTES_ERROR), standard_error(&row->counts));
	mc_value_set(&values, MC_VALUE(TIME_NS), row->counts.time_ns);
	mc_collector_update_row(collector, image, &values);
	row->emitted = row->counts;
}

void mc_sampled_rows_emit(struct mc_sampled_rows *rows, struct mc_collector *collector,
			  struct mc_image *image)
{
	g_array_set_size(rows->image_nodes, rows->stacks.tree.count);
	for (struct mc_sampled_row *row; (row = rows->changed); rows->changed = row->next_changed) {
		if (!row->id)
			row->id = define_row(rows, &row->key, &image->rows);
		emit_row(row, collector, image);
	}
}
