/* SPDX-License-Identifier: MIT */
/* A remembered layout, and a followed path, must name the stack that a slow walk finds, or none. */
#include "call_graph.h"
#include "unwind/layout.h"
#include "unwind/path.h"

#define MAX_DEPTH 64
#define ROUNDS 20000

static struct mc_layout_cache cache;
static struct mc_walker *walker;
static struct mc_regs frame;
static GPtrArray *kept;
static unsigned int hits;
static struct mc_path path;
static unsigned int joins;

void *mc_map_private(size_t size)
{
	g_ptr_array_add(kept, g_malloc0(size));
	return kept->pdata[kept->len - 1];
}

void mc_prefault(void *start, size_t size)
{
	(void)start, (void)size;
}

static AS_WRITTEN void hook(void)
{
	static struct mc_slot slots[MC_WALK_SLOTS(MAX_DEPTH)];
	static uintptr_t frames[MAX_DEPTH + 1];
	struct mc_walk walk = { .frames = frames, .slots = slots, .max_depth = MAX_DEPTH };
	struct mc_layout *layout;
	size_t size;

	frame = MC_CALLER_FRAME();
	layout = mc_layout_recall(&cache, frame.pc, frame.sp, 0);
	if (!layout)
		layout = mc_layout_find(&cache, frame.pc, frame.sp, 0);
	mc_walk_self(walker, &frame, &walk);
	frames[walk.depth] = 0;
	size = (walk.depth + 1) * sizeof(*frames);
	g_assert_null(mc_layout_find(&cache, frame.pc, frame.sp, 1));

	if (layout) {
		g_assert_cmpmem(layout->value, size, frames, size);
		hits++;
	} else if (walk.provable) {
		g_ptr_array_add(kept, g_memdup2(frames, size));
		mc_layout_add(&cache, &frame, 0, &walk, kept->pdata[kept->len - 1]);
		g_assert_nonnull(mc_layout_find(&cache, frame.pc, frame.sp, 0));
	}
}

static AS_WRITTEN void leaf(struct graph *graph)
{
	hook();
	KEEP(graph);
}

static void test_agrees_with_the_walk(void)
{
	struct graph graph = { .random = g_rand_new_with_seed(0), .leaf = leaf };

	if (!MC_ARCH_HAS_RULES) {
		g_test_skip("this CPU has no layouts");
		return;
	}
	kept = g_ptr_array_new_with_free_func(g_free);
	walker = walker_for_self();
	mc_layout_clear(&cache);
	for (unsigned int round = 0; round < ROUNDS; round++) {
		g_rand_set_seed(graph.random, round * 7919 % 1500);
		graph_run(&graph);
		if (round == ROUNDS / 2)
			mc_layout_clear(&cache);
	}
	g_assert_cmpuint(hits, >, ROUNDS / 4);
	g_rand_free(graph.random);
	g_ptr_array_unref(kept);
	g_free(walker);
}

static AS_WRITTEN void follow_path(void)
{
	static uintptr_t frames[MAX_DEPTH];
	struct mc_walk walk = { .frames = frames, .max_depth = path.max_depth };
	struct mc_fingerprint fingerprint = { 0 };
	unsigned int steps;

	frame = MC_CALLER_FRAME();
	steps = mc_path_follow(&path, walker, &frame);
	mc_walk_self(walker, &frame, &walk);
	if (!steps)
		mc_path_set(&path, &walk);
	hits += !!steps;
	joins += steps && steps <= walk.depth;
	g_assert_cmpuint(path.max_depth - path.top, ==, walk.depth);
	g_assert_cmpuint(path.end, ==, walk.end);
	for (unsigned int i = walk.depth; i--;) {
		g_assert_cmphex(path.frames[path.top + i].pc, ==, frames[i]);
		fingerprint = mc_fingerprint_add(fingerprint, frames[i]);
	}
	g_assert_cmpmem(&fingerprint, sizeof(fingerprint), &path.frames[path.top].fingerprint,
			sizeof(fingerprint));
}

static AS_WRITTEN void path_leaf(struct graph *graph)
{
	follow_path();
	KEEP(graph);
}

/* The limits cut every stack, some of them, and none. */
static void test_the_path_agrees_with_the_walk(void)
{
	static const unsigned int limits[] = { 1, 3, 14, 17, 20, MAX_DEPTH };
	struct graph graph = { .random = g_rand_new_with_seed(0), .leaf = path_leaf };

	walker = walker_for_self();
	hits = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
		g_autofree void *memory = g_malloc0(mc_path_size(limits[i]));

		mc_path_init(&path, memory, limits[i]);
		for (unsigned int round = 0; round < ROUNDS; round++) {
			g_rand_set_seed(graph.random, round / 2);
			graph_run(&graph);
		}
	}
#ifdef __x86_64__
	g_assert_cmpuint(hits, >, ROUNDS);
	g_assert_cmpuint(joins, >, ROUNDS / 2);
#endif
	g_rand_free(graph.random);
	g_free(walker);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/layout/agrees-with-the-walk", test_agrees_with_the_walk);
	g_test_add_func("/path/agrees-with-the-walk", test_the_path_agrees_with_the_walk);
	return g_test_run();
}
