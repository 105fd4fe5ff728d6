// SPDX-License-Identifier: MIT
/*
 * A stack is blamed on its innermost frame of the highest rank. Its caller is the same frame, or,
 * where that is a shared helper, the first frame of that rank above the helpers.
 *
 * What is a helper is decided once for the whole profile, so that every kind and view agrees. A
 * helper has several callers, and either is named like one or is small and carries much of a kind.
 */
#include <string.h>

#include "common/hash.h"
#include "common/names.h"
#include "explain/labels.h"
#include "explain/explain.h"

#define RANK_HIDDEN MC_ORIGIN_RUNTIME
#define RANK_PINNED (MC_ORIGIN_USER + 1)

#define MANY 8
#define SMALL_FUNCTION_PLACES 6
#define LONGEST_UNNAMED_CHAIN 3
#define DEEPEST_HELPER 16

/* Each round may climb one frame further, and asks for more evidence. */
static const struct round {
	double share;
	unsigned int callers;
} rounds[] = { { 0.10, 2 }, { 0.25, 4 }, { 0.50, MANY } };

static const enum mc_metric costs[] = { MC_METRIC_CALLS, MC_METRIC_BYTES };

/* Distinct pointers, counted up to MANY. */
struct few {
	const void *members[MANY];
	unsigned int count;
};

/* With no name, a call site stands for its function. */
struct function {
	struct few callers;
	struct few places;
	double carried[MEMCALLER_KIND_COUNT][G_N_ELEMENTS(costs)];
	bool named;
	bool named_like_helper;
	bool helper;
};

struct frame {
	struct function *function;    /* NULL for a hidden frame */
	const struct mc_frame *place; /* one frame stands for all the copies of a source line */
	uint8_t rank;
};

struct node {
	/* The highest rank from here outwards, in a stack that was cut and in a complete one. */
	uint8_t best[2];
	/* From here outwards, how many frames are near enough to a blamed one to be its helpers. */
	uint8_t reach;
	uint8_t call_reach : 7; /* the same, without sampled rows */
	uint8_t cut : 1;	/* one of those stacks was cut */
};

struct blamer {
	struct mc_profile *profile;
	const struct mc_options *options;
	struct frame *frames; /* by id */
	struct node *nodes;   /* by id */
	GPtrArray *functions;
	struct function all;
};

static void few_add(struct few *few, const void *member)
{
	for (unsigned int i = 0; few->count < MANY && i <= few->count; i++) {
		if (i == few->count)
			few->members[few->count++] = member;
		if (few->members[i] == member)
			return;
	}
}

static bool is_named_like_helper(const char *function)
{
	static const char *const words[] = {
		"alloc", "dup",	   "cpy",     "copy",	"memmove", "memset",  "_new", "new_",
		"grow",	 "resize", "reserve", "append", "expand",  "enlarge", NULL,
	};
	g_autofree char *bare = mc_short_function(function);
	g_autofree char *lower = g_ascii_strdown(strrchr(bare, ':') ?: bare, -1);

	return mc_contains_any(lower, words);
}

static int rank_of(const struct mc_frame *frame, const struct mc_options *options)
{
	if (options->blame && mc_frame_matches(frame, options->blame))
		return RANK_PINNED;
	if (options->hide && mc_frame_matches(frame, options->hide))
		return RANK_HIDDEN;
	return frame->origin;
}

static guint hash_place(const void *key)
{
	const struct mc_frame *frame = key;

	return frame->line ? mc_hash_pointer(frame->line, frame->file)
			   : mc_hash_pointer(frame->offset << 16, frame->module);
}

static gboolean same_place(const void *left, const void *right)
{
	const struct mc_frame *a = left, *b = right;

	return a->line == b->line &&
	       (a->line ? a->file == b->file : a->module == b->module && a->offset == b->offset);
}

static void describe(struct blamer *blamer, GHashTable *places, GHashTable *by_name,
		     const struct mc_frame *frame)
{
	struct frame *about = &blamer->frames[frame->id];
	const void *key;

	about->rank = rank_of(frame, blamer->options);
	if (about->rank == RANK_HIDDEN)
		return;
	about->place = g_hash_table_lookup(places, frame) ?: frame;
	g_hash_table_add(places, (void *)about->place);
	key = frame->function ?: (const void *)about->place;
	about->function = g_hash_table_lookup(by_name, key);
	if (about->function)
		return;
	about->function = g_new0(struct function, 1);
	about->function->named = frame->function;
	about->function->named_like_helper = frame->function && is_named_like_helper(key);
	g_hash_table_insert(by_name, (void *)key, about->function);
	g_ptr_array_add(blamer->functions, about->function);
}

static const struct frame *at(const struct blamer *blamer, uint32_t node)
{
	return &blamer->frames[mc_node_frame_id(blamer->profile, node)];
}

static void rank_nodes(struct blamer *blamer)
{
	for (uint32_t node = 1; node < blamer->profile->tree.count; node++) {
		const uint8_t *outer = blamer->nodes[mc_node_parent(blamer->profile, node)].best;
		uint8_t rank = at(blamer, node)->rank, *best = blamer->nodes[node].best;

		best[false] = MAX(rank, outer[false]);
		best[true] = mc_is_called_by_entry(blamer->profile, node) ? rank
									  : MAX(rank, outer[true]);
	}
}

static bool is_complete(struct mc_stack stack)
{
	return stack.end == MEMCALLER_STACK_COMPLETE;
}

static uint32_t blame_of(const struct blamer *blamer, struct mc_stack stack)
{
	uint8_t best = blamer->nodes[stack.node].best[is_complete(stack)];
	uint32_t node = best == RANK_HIDDEN ? 0 : stack.node;

	while (node && at(blamer, node)->rank != best)
		node = mc_node_parent(blamer->profile, node);
	return node;
}

/* The next node of the same rank, past any recursion, or 0. Counts the frames that it climbs. */
static uint32_t above(const struct blamer *blamer, uint32_t node, bool complete, int *steps)
{
	const struct frame *from = at(blamer, node);

	for (uint32_t parent; (parent = mc_node_parent(blamer->profile, node)); node = parent) {
		const struct frame *frame = at(blamer, parent);

		++*steps;
		if (frame->rank == from->rank && frame->function != from->function)
			return complete && mc_is_called_by_entry(blamer->profile, node) ? 0
											: parent;
	}
	return 0;
}

static uint32_t caller_of(const struct blamer *blamer, struct mc_stack stack, uint32_t blame)
{
	uint32_t caller = blame;
	int unnamed = 0, steps = 0;

	if (!blame || blamer->options->no_split || at(blamer, blame)->rank == RANK_PINNED)
		return blame;
	for (uint32_t node = blame; node;) {
		const struct function *function = at(blamer, node)->function;
		/* What a helper calls is passed over too, though it has just the one caller. */
		bool passed = function->helper && (node == caller || function->named_like_helper);

		if (!passed && !function->named_like_helper &&
		    (function->named || ++unnamed > LONGEST_UNNAMED_CHAIN))
			break;
		node = above(blamer, node, is_complete(stack), &steps);
		if (passed && node)
			caller = node;
	}
	return caller;
}

static void blame_rows(struct blamer *blamer)
{
	mc_for_each_row(row, blamer->profile->rows) {
		struct node *node = &blamer->nodes[row->blame = blame_of(blamer, row->stack)];

		node->reach = DEEPEST_HELPER;
		node->cut |= !is_complete(row->stack);
		/* A sample can land on any instruction, which says nothing of a function's size. */
		if (row->kind < MEMCALLER_KIND_FAULT)
			node->call_reach = DEEPEST_HELPER;
	}
}

/* A node's id is above its parent's, so its reach is final by the time that it is visited. */
static void count_callers(struct blamer *blamer)
{
	for (uint32_t id = blamer->profile->tree.count; --id;) {
		const struct node *node = &blamer->nodes[id];
		const struct frame *frame = at(blamer, id);
		struct node *outer;
		uint32_t next;
		int steps = 0;

		if (!node->reach)
			continue;
		if (node->call_reach)
			few_add(&frame->function->places, frame->place);
		next = above(blamer, id, !node->cut, &steps);
		if (!next)
			continue;
		few_add(&frame->function->callers, at(blamer, next)->place);
		frame->function->helper =
			frame->function->named_like_helper && frame->function->callers.count > 1;
		outer = &blamer->nodes[next];
		outer->reach = MAX(outer->reach, node->reach - steps);
		outer->call_reach = MAX(outer->call_reach, node->call_reach - steps);
		outer->cut |= node->cut;
	}
}

/* Sets the rows' callers by the helpers known so far, and adds up what each caller carries. */
static void charge_callers(struct blamer *blamer)
{
	memset(blamer->all.carried, 0, sizeof(blamer->all.carried));
	mc_for_each(struct function, function, blamer->functions)
		memset(function->carried, 0, sizeof(function->carried));
	mc_for_each_row(row, blamer->profile->rows) {
		row->caller = caller_of(blamer, row->stack, row->blame);
		row->owner_caller = caller_of(blamer, row->owner, blame_of(blamer, row->owner));
		for (size_t cost = 0; cost < G_N_ELEMENTS(costs); cost++) {
			double value = row->metrics[costs[cost]];

			blamer->all.carried[row->kind][cost] += value;
			if (row->caller)
				at(blamer, row->caller)->function->carried[row->kind][cost] +=
					value;
		}
	}
}

static bool carries(const struct function *function, const struct function *all, double share)
{
	for (int kind = 0; kind < MEMCALLER_KIND_COUNT; kind++)
		for (size_t cost = 0; cost < G_N_ELEMENTS(costs); cost++)
			if (function->carried[kind][cost] > share * all->carried[kind][cost])
				return true;
	return false;
}

/* Returns whether any is new. */
static bool mark_heavy_helpers(struct blamer *blamer, const struct round *round)
{
	bool marked = false;

	mc_for_each(struct function, function, blamer->functions) {
		if (!function->helper && function->callers.count >= round->callers &&
		    function->places.count <= SMALL_FUNCTION_PLACES &&
		    carries(function, &blamer->all, round->share))
			marked = function->helper = true;
	}
	return marked;
}

void mc_blame(struct mc_profile *profile, const struct mc_options *options)
{
	g_autofree struct frame *frames = mc_side_table(profile->frames, sizeof(struct frame));
	struct node *nodes = g_new0(struct node, profile->tree.count);
	g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) places = g_hash_table_new(hash_place, same_place);
	struct blamer blamer = { profile, options, frames, nodes, .functions = functions };

	mc_for_each(const struct mc_frame, frame, profile->frames)
		describe(&blamer, places, by_name, frame);
	rank_nodes(&blamer);
	blame_rows(&blamer);
	count_callers(&blamer);
	charge_callers(&blamer);
	for (size_t i = 0; i < G_N_ELEMENTS(rounds); i++)
		if (mark_heavy_helpers(&blamer, &rounds[i]))
			charge_callers(&blamer);
	g_free(nodes);
}
