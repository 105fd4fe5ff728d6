// SPDX-License-Identifier: MIT
/* Checks the owner map against an oracle that replays the whole history for each question. */
#include <stdbool.h>

#include "common/owners.h"

#define ADDRESSES 96
#define CHANGES 250
#define MOST_SPACES 6
#define ROUNDS 12

/* Its time is its index in the history, and its owner is itself. */
struct change {
	unsigned int space;
	enum mc_history_type type;
	uint64_t start, end;
};

struct world {
	struct change history[CHANGES];
	unsigned int now;
	struct mc_owners spaces[MOST_SPACES];
	unsigned int space_count;
};

static bool covers(const struct change *change, uint64_t address)
{
	return change->start <= address && address < change->end;
}

static bool ends(const struct change *later, const struct change *owner, uint64_t address)
{
	bool overlaps = MAX(later->start, owner->start) < MIN(later->end, owner->end);
	bool of_mappings = later->type == MC_HISTORY_MAPPED || later->type == MC_HISTORY_UNMAPPED;

	if (owner->type == MC_HISTORY_OWN)
		return covers(later, address) &&
		       (later->type == MC_HISTORY_OWN || later->type == MC_HISTORY_MAPPED);
	if (later->type == MC_HISTORY_LOST)
		return true;
	if (owner->type == MC_HISTORY_MAPPED)
		return of_mappings && covers(later, address);
	return overlaps && (later->type == MC_HISTORY_ALLOCATED || later->type == MC_HISTORY_FREED);
}

static const struct change *holding(const struct world *world, unsigned int space,
				    enum mc_history_type type, uint64_t address)
{
	const struct change *owner = NULL;

	for (const struct change *it = world->history; it < world->history + world->now; it++) {
		if (it->space != space)
			continue;
		if (owner && ends(it, owner, address))
			owner = NULL;
		if (it->type == type && covers(it, address))
			owner = it;
	}
	return owner;
}

static const struct change *oracle(const struct world *world, unsigned int space, uint64_t address,
				   uint64_t until)
{
	static const enum mc_history_type precedence[] = { MC_HISTORY_ALLOCATED, MC_HISTORY_OWN,
							   MC_HISTORY_MAPPED };
	const struct mc_owners *map = &world->spaces[space];

	for (size_t i = 0; i < G_N_ELEMENTS(precedence); i++) {
		const struct change *owner = holding(world, space, precedence[i], address);

		if (owner && (uint64_t)(owner - world->history) <= until)
			return owner;
	}
	return map->parent ? oracle(world, map->parent - world->spaces, address, map->forked_ns)
			   : NULL;
}

static void check(const struct world *world, unsigned int space)
{
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		struct mc_owner found = mc_owners_find(&world->spaces[space], address);
		const struct change *expected = oracle(world, space, address, UINT64_MAX);

		g_assert_true((found.region ? found.region->value : NULL) == expected);
		g_assert_true(!expected || found.holder == &world->spaces[expected->space]);
		g_assert_true(!expected || (found.layer == MC_OWNER_MEMCALLER) ==
						   (expected->type == MC_HISTORY_OWN));
	}
}

static void change_something(struct world *world, GRand *random)
{
	struct change *change = &world->history[world->now];

	change->space = g_rand_int_range(random, 0, world->space_count);
	change->type = g_rand_int_range(random, 0, 40)
			       ? g_rand_int_range(random, 0, MC_HISTORY_LOST)
			       : MC_HISTORY_LOST;
	change->start = g_rand_int_range(random, 0, ADDRESSES);
	change->end = change->start + g_rand_int_range(random, 0, 24);
	mc_owners_play(&world->spaces[change->space], change->type,
		       &(struct mc_region){ change->start, change->end, world->now++, change });
}

static void test_random_histories(void)
{
	g_autoptr(GRand) random =
		g_rand_new_with_seed(g_ascii_strtoull(g_getenv("MEMCALLER_SEED") ?: "1", NULL, 10));

	for (int round = 0; round < ROUNDS; round++) {
		struct world world = { .space_count = 1 };

		mc_owners_init(&world.spaces[0], NULL, 0);
		while (world.now < CHANGES) {
			change_something(&world, random);
			if (world.space_count < MOST_SPACES && !g_rand_int_range(random, 0, 30)) {
				int parent = g_rand_int_range(random, 0, world.space_count);

				mc_owners_init(&world.spaces[world.space_count++],
					       &world.spaces[parent], world.now - 1);
			}
			check(&world, g_rand_int_range(random, 0, world.space_count));
		}
		while (world.space_count)
			mc_owners_clear(&world.spaces[--world.space_count]);
	}
}

static const char *name_at(const struct mc_owners *owners, uint64_t address)
{
	const struct mc_region *region = mc_owners_find(owners, address).region;

	return region ? region->value : NULL;
}

static void test_releases_of_a_trace(void)
{
	struct mc_owners owners;

	mc_owners_init(&owners, NULL, 0);
	mc_owners_play(&owners, MC_HISTORY_MAPPED, &(struct mc_region){ 100, 200, 0, "mapping" });
	mc_owners_play(&owners, MC_HISTORY_ALLOCATED, &(struct mc_region){ 100, 120, 0, "freed" });
	mc_owners_play(&owners, MC_HISTORY_ALLOCATED, &(struct mc_region){ 130, 140, 0, "kept" });
	mc_owners_release(&owners, 100, 120);
	g_assert_cmpstr(name_at(&owners, 110), ==, "mapping");
	mc_owners_release(&owners, 100, 120);
	g_assert_null(name_at(&owners, 110));
	mc_owners_release(&owners, 150, 150);
	g_assert_cmpstr(name_at(&owners, 149), ==, "mapping");
	g_assert_null(name_at(&owners, 199));
	g_assert_cmpstr(name_at(&owners, 135), ==, "kept");
	mc_owners_release(&owners, 0, UINT64_MAX);
	g_assert_null(name_at(&owners, 135));
	g_assert_null(name_at(&owners, 149));
	mc_owners_clear(&owners);
}

/* What has been mapped over is gone from the map, so it can't slow a lookup. */
static void test_overlaps_leave_nothing_behind(void)
{
	struct mc_owners owners;

	mc_owners_init(&owners, NULL, 0);
	for (uint64_t i = 0; i < 50000; i++)
		mc_owners_play(&owners, MC_HISTORY_MAPPED,
			       &(struct mc_region){ i % 16, 4096 + i % 16, i, NULL });
	g_assert_cmpint(g_tree_nnodes(owners.layers[MC_OWNER_MAPPING]), <=, 32);
	mc_owners_clear(&owners);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/owners/random", test_random_histories);
	g_test_add_func("/owners/releases", test_releases_of_a_trace);
	g_test_add_func("/owners/overlaps", test_overlaps_leave_nothing_behind);
	return g_test_run();
}
