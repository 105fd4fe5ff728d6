/* SPDX-License-Identifier: MIT */
#include "record/samplers/rows.h"

#include <math.h>
#include <string.h>

#include "record/samplers/events.h"

/* The most rows, stacks and texts that a process gets. The rest go to an overflow row. */
#define MOST_DISTINCT 100000

struct row {
	struct mc_sampled_key key;
	struct mc_sampled_counts counts;
	struct mc_sampled_counts emitted;
	uint64_t number; /* 0 until it is emitted */
};

struct stored_stack {
	struct memcaller_stack stack;
	uintptr_t frames[];
};

struct mc_sampled_rows {
	GHashTable *rows;
	GHashTable *stacks;
	GHashTable *texts;
	struct row *last_added;
};

static unsigned int mix(unsigned int hash, uintptr_t word)
{
	return ((hash ^ (uint64_t)word) * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
}

static unsigned int hash_stack(const void *data)
{
	const struct memcaller_stack *stack = data;
	unsigned int hash = stack->generation;

	for (unsigned int i = 0; i < stack->depth; i++)
		hash = mix(hash, stack->frames[i]);
	return hash;
}

static gboolean same_stack(const void *left, const void *right)
{
	const struct memcaller_stack *a = left, *b = right;

	return a->depth == b->depth && a->end == b->end && a->generation == b->generation &&
	       !memcmp(a->frames, b->frames, a->depth * sizeof(*a->frames));
}

static unsigned int hash_key(const void *data)
{
	const struct mc_sampled_key *key = data;
	unsigned int hash = mix(key->kind, (uintptr_t)key->stack);

	hash = mix(hash, (uintptr_t)key->owner);
	hash = mix(hash, (uintptr_t)key->thread);
	return mix(hash, (uintptr_t)key->kernel_stack);
}

static gboolean same_key(const void *left, const void *right)
{
	const struct mc_sampled_key *a = left, *b = right;

	return a->stack == b->stack && a->owner == b->owner && a->op == b->op &&
	       a->thread == b->thread && a->kernel_stack == b->kernel_stack && a->kind == b->kind &&
	       a->overflow == b->overflow;
}

struct mc_sampled_rows *mc_sampled_rows_new(void)
{
	struct mc_sampled_rows *rows = g_new0(struct mc_sampled_rows, 1);

	rows->rows = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
	rows->stacks = g_hash_table_new_full(hash_stack, same_stack, g_free, NULL);
	rows->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return rows;
}

void mc_sampled_rows_free(struct mc_sampled_rows *rows)
{
	g_hash_table_unref(rows->rows);
	g_hash_table_unref(rows->stacks);
	g_hash_table_unref(rows->texts);
	g_free(rows);
}

const struct memcaller_stack *mc_sampled_rows_stack(struct mc_sampled_rows *rows,
						    const struct memcaller_stack *stack)
{
	struct stored_stack *stored = g_hash_table_lookup(rows->stacks, stack);
	size_t size = stack->depth * sizeof(*stack->frames);

	if (stored)
		return &stored->stack;
	if (g_hash_table_size(rows->stacks) >= MOST_DISTINCT)
		return NULL;
	stored = g_malloc(sizeof(*stored) + size);
	stored->stack = *stack;
	stored->stack.frames = memcpy(stored->frames, stack->frames, size);
	g_hash_table_add(rows->stacks, stored);
	return &stored->stack;
}

unsigned int mc_sampled_rows_stack_count(const struct mc_sampled_rows *rows)
{
	return g_hash_table_size(rows->stacks);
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

static struct row *find_row(struct mc_sampled_rows *rows, const struct mc_sampled_key *wanted)
{
	struct mc_sampled_key key = *wanted;
	struct row *row = g_hash_table_lookup(rows->rows, &key);

	if (!row && g_hash_table_size(rows->rows) >= MOST_DISTINCT) {
		key = (struct mc_sampled_key){ .kind = key.kind, .op = key.op, .overflow = true };
		row = g_hash_table_lookup(rows->rows, &key);
	}
	if (!row) {
		row = g_new0(struct row, 1);
		row->key = key;
		g_hash_table_add(rows->rows, row);
	}
	return row;
}

void mc_sampled_rows_add(struct mc_sampled_rows *rows, const struct mc_sampled_key *key,
			 const struct mc_sampled_counts *counts)
{
	struct row *row = rows->last_added;

	if (!counts->calls)
		return;
	if (!row || !same_key(&row->key, key))
		row = rows->last_added = find_row(rows, key);
	row->counts.calls += counts->calls;
	row->counts.bytes += counts->bytes;
	row->counts.time_ns += counts->time_ns;
	row->counts.inferred += counts->inferred;
}

void mc_sampled_rows_fold(struct mc_sampled_rows *rows, struct mc_sampled_rows *into,
			  const char *reason)
{
	GHashTableIter iterator;
	struct row *row;

	g_hash_table_iter_init(&iterator, rows->rows);
	while (g_hash_table_iter_next(&iterator, (void **)&row, NULL)) {
		struct mc_sampled_key key = { .kind = row->key.kind,
					      .op = row->key.op,
					      .kernel_stack = reason };
		struct mc_sampled_counts counts = {
			.calls = row->counts.calls - row->emitted.calls,
			.bytes = row->counts.bytes - row->emitted.bytes,
			.time_ns = row->counts.time_ns - row->emitted.time_ns,
		};

		if (counts.calls && row->key.kernel_stack)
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

static void emit_row(struct row *row, struct mc_image *image)
{
	static uint64_t last_number;
	const struct mc_sampled_key *key = &row->key;
	bool first_time = !row->number;
	struct memcaller_totals totals = {
		.image = image->id,
		.kind = memcaller_kind_name(key->kind),
		.op = key->op,
		.flags = (row->counts.inferred ? MEMCALLER_TOTALS_ESTIMATED : 0) |
			 (key->overflow ? MEMCALLER_TOTALS_OVERFLOW : 0),
		.calls = row->counts.calls,
		.bytes = row->counts.bytes,
		.bytes_error = standard_error(&row->counts),
		.time_ns = row->counts.time_ns,
		.kernel_stack = key->kernel_stack,
	};

	if (first_time)
		row->number = MC_SAMPLER_ROW | ++last_number;
	totals.row = row->number;
	if (key->thread) {
		totals.tid = key->thread->tid;
		totals.thread = key->thread->name;
	}
	if (key->stack)
		totals.stack = *key->stack;
	if (key->owner)
		totals.owner = *key->owner;
	mc_image_emit_totals(image, &totals, first_time);
	row->emitted = row->counts;
}

void mc_sampled_rows_emit(struct mc_sampled_rows *rows, struct mc_image *image, bool unchanged_too)
{
	GHashTableIter iterator;
	struct row *row;

	g_hash_table_iter_init(&iterator, rows->rows);
	while (g_hash_table_iter_next(&iterator, (void **)&row, NULL))
		if (unchanged_too || row->counts.calls != row->emitted.calls)
			emit_row(row, image);
}
