// SPDX-License-Identifier: MIT
/* The stack tree, the metrics and the warnings that recording and analysis share. */
#include <string.h>

#include "common/metrics.h"
#include "common/stack-tree.h"
#include "common/warnings.h"

#define DEEPEST 12

static GRand *new_random(void)
{
	return g_rand_new_with_seed(g_ascii_strtoull(g_getenv("MEMCALLER_SEED") ?: "1", NULL, 10));
}

/* Each distinct stack has one node, which gives the stack back. A table of texts is the oracle. */
static void test_tree_interns_stacks(void)
{
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GRand) random = new_random();
	struct mc_stack_tree tree;

	mc_stack_tree_init(&tree);
	for (int round = 0; round < 5000; round++) {
		uint32_t depth = g_rand_int_range(random, 0, DEEPEST), node = 0, frames[DEEPEST];
		char text[DEEPEST + 1] = "";

		for (uint32_t i = 0; i < depth; i++) {
			uint32_t parent = node, count = tree.count, expected;

			text[i] = 'a' + g_rand_int_range(random, 0, 4);
			expected = GPOINTER_TO_UINT(g_hash_table_lookup(known, text));
			/* Nodes that were appended with no search must be found later too. */
			if (!expected && g_rand_boolean(random))
				node = mc_stack_tree_append(&tree, parent, text[i] - 'a');
			else
				node = mc_stack_tree_child(&tree, parent, text[i] - 'a');
			g_assert_cmpuint(node, ==, expected ?: count);
			g_assert_cmpuint(node, >, parent);
			g_hash_table_insert(known, g_strdup(text), GUINT_TO_POINTER(node));
		}
		g_assert_cmpuint(mc_stack_tree_frames(&tree, node, frames, DEEPEST), ==, depth);
		for (uint32_t i = 0; i < depth; i++)
			g_assert_cmpuint(frames[i], ==, text[depth - 1 - i] - 'a');
		g_assert_cmpuint(mc_stack_tree_frames(&tree, node, frames, 2), ==, MIN(depth, 2));
	}
	g_assert_cmpuint(tree.count, ==, g_hash_table_size(known) + 1);
	mc_stack_tree_clear(&tree);
}

static void test_metrics_combine_by_their_rule(void)
{
	g_autoptr(GRand) random = new_random();

	g_assert_cmpuint(mc_metric_combine(MC_METRIC_BYTES, 3, 4), ==, 7);
	g_assert_cmpuint(mc_metric_combine(MC_METRIC_MAX_NS, 3, 4), ==, 4);
	g_assert_cmpuint(mc_metric_combine(MC_METRIC_BYTES_ERROR, 3, 4), ==, 5);
	for (int round = 0; round < 1000; round++) {
		uint64_t a[MC_METRIC_COUNT], b[MC_METRIC_COUNT], total[MC_METRIC_COUNT];

		for (int i = 0; i < MC_METRIC_COUNT; i++) {
			total[i] = a[i] = (uint64_t)g_rand_int(random)
					  << g_rand_int_range(random, 0, 17);
			b[i] = round % 2 ? UINT64_MAX : round % 4 ? g_rand_int(random) : 0;
		}
		mc_metrics_add(total, b);
		for (int i = 0; i < MC_METRIC_COUNT; i++) {
			g_assert_cmpuint(total[i], ==, mc_metric_combine(i, b[i], a[i]));
			g_assert_cmpuint(total[i], >=, MAX(a[i], b[i]));
			g_assert_true(b[i] || total[i] == a[i]);
		}
	}
}

static void test_metrics_have_their_names(void)
{
	for (int metric = 0; metric < MC_METRIC_COUNT; metric++) {
		const struct mc_metric_info *info = &mc_metrics[metric];

		g_assert_cmpint(mc_metric_find(info->name), ==, info->kinds ? metric : -1);
		g_assert_true(!info->alias || mc_metric_find(info->alias) == metric);
		g_assert_nonnull(mc_unit_names[info->unit]);
	}
	g_assert_cmpint(mc_metric_find(""), ==, -1);
	g_assert_cmpint(mc_kind_find("heap"), ==, MEMCALLER_KIND_HEAP);
	g_assert_cmpint(mc_kind_find("bytes"), ==, -1);
}

static void test_histograms_match_an_array(void)
{
	g_autoptr(GRand) random = new_random();

	for (int round = 0; round < 300; round++) {
		struct mc_histogram halves[2] = { 0 }, total = { 0 };
		uint64_t expected[MEMCALLER_SIZE_BUCKETS] = { 0 };

		for (int i = g_rand_int_range(random, 0, 8); i--;) {
			unsigned int bucket = g_rand_int_range(random, 0, MEMCALLER_SIZE_BUCKETS);
			uint64_t count = i == 5 ? UINT64_MAX : g_rand_int(random) % 3;

			mc_histogram_add(&halves[i % 2], bucket, count);
			expected[bucket] = mc_saturating_add(expected[bucket], count);
		}
		for (int i = 0; i < 2; i++) {
			mc_histogram_merge(&total, &halves[i]);
			mc_histogram_clear(&halves[i]);
		}
		for (unsigned int bucket = 0; bucket < MEMCALLER_SIZE_BUCKETS; bucket++)
			g_assert_cmpuint(mc_histogram_get(&total, bucket), ==, expected[bucket]);
		g_assert_true(!total.length || (total.counts[0] && total.counts[total.length - 1]));
		mc_histogram_clear(&total);
	}
}

static void test_warnings_keep_each_text_once(void)
{
	struct mc_warnings list = { 0 }, merged = { 0 };

	for (int i = 0; i < 50; i++)
		g_assert_cmpint(mc_warn(&list, "first", false, "%d%%", i % 20), ==, i < 20);
	g_assert_false(mc_warnings_are_lossy(&list));
	g_assert_false(mc_warn(&list, "second", true, "7%%"));
	mc_warn(&merged, "third", false, "19%%");
	mc_warnings_merge(&merged, &list);
	mc_warnings_clear(&list);
	g_assert_cmpuint(list.count, ==, 0);
	g_assert_cmpuint(merged.count, ==, 20);
	g_assert_cmpstr(merged.items[0].id, ==, "third");
	g_assert_cmpstr(merged.items[8].id, ==, "first");
	g_assert_cmpstr(merged.items[8].text, ==, "7%");
	g_assert_true(merged.items[8].lossy && mc_warnings_are_lossy(&merged));
	mc_warnings_clear(&merged);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/stack-tree/interns", test_tree_interns_stacks);
	g_test_add_func("/metrics/combine", test_metrics_combine_by_their_rule);
	g_test_add_func("/metrics/names", test_metrics_have_their_names);
	g_test_add_func("/metrics/histograms", test_histograms_match_an_array);
	g_test_add_func("/warnings/once", test_warnings_keep_each_text_once);
	return g_test_run();
}
