// SPDX-License-Identifier: MIT
/*
 * A stack is blamed on its innermost frame of the highest rank. Its caller is the same frame, or,
 * where that is a shared helper, the first frame of that rank above the helpers.
 *
 * What is a helper is decided once for the whole profile, so that every kind and view agrees. A
 * helper has several callers, and either is named like one or is small and carries much of a kind.
 */
#include "explain/blame.h"

#include <inttypes.h>
#include <string.h>

#include "explain/origin.h"
#include "common/names.h"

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
	int rank;
	struct function *function;
	const char *place; /* one pointer for all the copies of a source line */
};

struct blamer {
	const struct mc_options *options;
	struct frame *frames; /* by id */
	GHashTable *functions;
	GStringChunk *keys;
	int highest_rank;
};

static void few_add(struct few *few, const void *member)
{
	for (unsigned int i = 0; i < few->count; i++)
		if (few->members[i] == member)
			return;
	if (few->count < MANY)
		few->members[few->count++] = member;
}

static bool is_named_like_helper(const char *function)
{
	static const char *const words[] = {
		"alloc", "dup",	 "cpy",	   "copy",    "memmove", "memset", "_new",
		"new_",	 "grow", "resize", "reserve", "append",	 "expand", "enlarge",
	};
	g_autofree char *bare = mc_short_function(function);
	g_autofree char *lower = g_ascii_strdown(strrchr(bare, ':') ?: bare, -1);

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		if (strstr(lower, words[i]))
			return true;
	return false;
}

static int rank_of(const struct mc_frame *frame, const struct mc_options *options)
{
	if (options->blame && mc_frame_matches(frame, options->blame))
		return RANK_PINNED;
	if (options->hide && mc_frame_matches(frame, options->hide))
		return RANK_HIDDEN;
	return mc_frame_origin(frame);
}

static void describe(struct blamer *blamer, const struct mc_frame *frame)
{
	struct frame *about = &blamer->frames[frame->id];
	g_autofree char *site = g_strdup_printf("%p %" PRIx64, frame->module, frame->offset);
	g_autofree char *line = g_strdup_printf("%p:%u", frame->file, frame->line);
	const char *key = frame->function;

	about->rank = rank_of(frame, blamer->options);
	blamer->highest_rank = MAX(blamer->highest_rank, about->rank);
	if (about->rank == RANK_HIDDEN)
		return;
	about->place = g_string_chunk_insert_const(blamer->keys, frame->line ? line : site);
	key = key ? key : about->place;
	about->function = g_hash_table_lookup(blamer->functions, key);
	if (about->function)
		return;
	about->function = g_new0(struct function, 1);
	about->function->named = frame->function;
	about->function->named_like_helper = frame->function && is_named_like_helper(key);
	g_hash_table_insert(blamer->functions, (char *)key, about->function);
}

static const struct frame *at(const struct blamer *blamer, const struct mc_stack *stack, int32_t i)
{
	return &blamer->frames[stack->frames[i]->id];
}

/* A stripped program's entry point has no name to tell it by. */
static int32_t depth_less_entry(const struct mc_stack *stack)
{
	int32_t last = (int32_t)stack->depth - 1;

	return stack->depth - (last > 0 && stack->end == MEMCALLER_STACK_COMPLETE &&
			       !stack->frames[last]->function &&
			       mc_frame_is_libc(stack->frames[last - 1]));
}

static int32_t blame_of(const struct blamer *blamer, const struct mc_stack *stack)
{
	int32_t blame = -1, depth = depth_less_entry(stack);
	int best = RANK_HIDDEN;

	for (int32_t i = 0; i < depth && best < blamer->highest_rank; i++) {
		if (at(blamer, stack, i)->rank > best) {
			best = at(blamer, stack, i)->rank;
			blame = i;
		}
	}
	return blame;
}

/* The next frame of the same rank, past any recursion, or -1. */
static int32_t above(const struct blamer *blamer, const struct mc_stack *stack, int32_t position)
{
	const struct frame *from = at(blamer, stack, position);

	for (int32_t i = position + 1; i < (int32_t)stack->depth; i++) {
		const struct frame *frame = at(blamer, stack, i);

		if (frame->rank == from->rank && frame->function != from->function)
			return i + 1 < (int32_t)stack->depth || i < depth_less_entry(stack) ? i
											    : -1;
	}
	return -1;
}

static int32_t caller_of(const struct blamer *blamer, const struct mc_stack *stack, int32_t blame)
{
	int32_t caller = blame, next;
	int unnamed = 0;

	if (blame < 0 || blamer->options->no_split || at(blamer, stack, blame)->rank == RANK_PINNED)
		return blame;
	for (int32_t i = blame; (next = above(blamer, stack, i)) >= 0; i = next) {
		const struct function *function = at(blamer, stack, i)->function;

		/* A helper's own underlings are passed, though each has just one caller. */
		if (function->helper && (i == caller || function->named_like_helper))
			caller = next;
		else if (!function->named_like_helper &&
			 (function->named || ++unnamed > LONGEST_UNNAMED_CHAIN))
			break;
	}
	return caller;
}

static void count_callers(struct blamer *blamer, const struct mc_row *row)
{
	for (int32_t i = row->blame, next; i >= 0 && i < row->blame + DEEPEST_HELPER; i = next) {
		const struct frame *frame = at(blamer, row->stack, i);

		next = above(blamer, row->stack, i);
		/* A sample can land on any instruction, which says nothing of a function's size. */
		if (row->kind < MEMCALLER_KIND_FAULT)
			few_add(&frame->function->places, frame->place);
		if (next >= 0)
			few_add(&frame->function->callers, at(blamer, row->stack, next)->place);
	}
}

static void mark_named_helpers(struct blamer *blamer)
{
	GHashTableIter iterator;
	struct function *function;

	g_hash_table_iter_init(&iterator, blamer->functions);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&function))
		function->helper = function->named_like_helper && function->callers.count > 1;
}

static void weigh(struct blamer *blamer, const struct mc_profile *profile, struct function *all)
{
	for (unsigned int i = 0; i < profile->rows->len; i++) {
		const struct mc_row *row = mc_profile_row(profile, i);
		int32_t caller = caller_of(blamer, row->stack, row->blame);

		for (size_t cost = 0; cost < G_N_ELEMENTS(costs); cost++) {
			all->carried[row->kind][cost] += row->metrics[costs[cost]];
			if (caller >= 0)
				at(blamer, row->stack, caller)
					->function->carried[row->kind][cost] +=
					row->metrics[costs[cost]];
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

static void mark_heavy_helpers(struct blamer *blamer, const struct mc_profile *profile,
			       const struct round *round)
{
	struct function all = { 0 }, *function;
	GHashTableIter iterator;

	weigh(blamer, profile, &all);
	g_hash_table_iter_init(&iterator, blamer->functions);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&function)) {
		if (function->callers.count >= round->callers &&
		    function->places.count <= SMALL_FUNCTION_PLACES &&
		    carries(function, &all, round->share))
			function->helper = true;
		memset(function->carried, 0, sizeof(function->carried));
	}
}

void mc_blame(struct mc_profile *profile, const struct mc_options *options)
{
	g_autofree struct frame *frames = mc_side_table(profile->frames, sizeof(struct frame));
	g_autoptr(GHashTable) functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GStringChunk) keys = g_string_chunk_new(4096);
	struct blamer blamer = { options, frames, functions, keys, RANK_HIDDEN };

	for (unsigned int i = 0; i < profile->frames->len; i++)
		describe(&blamer, profile->frames->pdata[i]);
	for (unsigned int i = 0; i < profile->rows->len; i++) {
		struct mc_row *row = mc_profile_row(profile, i);

		row->blame = blame_of(&blamer, row->stack);
		count_callers(&blamer, row);
	}
	mark_named_helpers(&blamer);
	for (size_t i = 0; i < G_N_ELEMENTS(rounds); i++)
		mark_heavy_helpers(&blamer, profile, &rounds[i]);
	for (unsigned int i = 0; i < profile->rows->len; i++) {
		struct mc_row *row = mc_profile_row(profile, i);
		const struct mc_stack *owner = row->owner;

		row->caller = caller_of(&blamer, row->stack, row->blame);
		row->owner_caller =
			owner ? caller_of(&blamer, owner, blame_of(&blamer, owner)) : -1;
	}
}
