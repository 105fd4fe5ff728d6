// SPDX-License-Identifier: MIT
/* Checks the map of regions against an array with an entry for each address. */
#include "common/regions.h"

#define ADDRESSES 200
#define CHANGES 2000

static void check(GTree *regions, const uintptr_t *expected)
{
	uintptr_t nearest = 0;

	for (uint64_t address = 0; address < ADDRESSES; address++) {
		const struct mc_region *at = mc_regions_find(regions, address);
		const struct mc_region *below = mc_regions_below(regions, address);

		nearest = expected[address] ?: nearest;
		g_assert_cmpuint(at ? (uintptr_t)at->value : 0, ==, expected[address]);
		g_assert_cmpuint(below ? (uintptr_t)below->value : 0, ==, nearest);
	}
}

static void test_random_changes(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GTree) regions = mc_regions_new(), copy = NULL;
	uintptr_t expected[ADDRESSES] = { 0 };

	for (uintptr_t change = 1; change <= CHANGES; change++) {
		uint64_t start = g_rand_int_range(random, 0, ADDRESSES);
		uint64_t size = g_rand_int_range(random, 0, 40), end = MIN(start + size, ADDRESSES);
		uintptr_t value = g_rand_boolean(random) ? change : 0;

		if (value)
			mc_regions_set(regions,
				       &(struct mc_region){ start, end, 0, (void *)value });
		else
			mc_regions_clear(regions, start, end);
		for (uint64_t address = start; address < end; address++)
			expected[address] = value;
		check(regions, expected);
	}
	copy = mc_regions_copy(regions);
	mc_regions_clear(regions, 0, UINT64_MAX);
	g_assert_cmpint(g_tree_nnodes(regions), ==, 0);
	check(copy, expected);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/regions/random", test_random_changes);
	return g_test_run();
}
