/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "../fuzz/unpack-batch.h"

/* Columns of each shape that the encoding treats apart: empty, sparse, constant, rising, any. */
static uint64_t draw(GRand *random, int shape, uint64_t previous)
{
	uint64_t any = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
	const uint64_t edges[] = { 0, 63, 64, INT64_MAX, (uint64_t)INT64_MIN, UINT64_MAX };
	const uint64_t shapes[] = { 0,
				    any % 50 ? 0 : any,
				    previous ?: any,
				    previous + any % 3,
				    any >> any % 64,
				    edges[any % G_N_ELEMENTS(edges)] };

	return shapes[shape % G_N_ELEMENTS(shapes)];
}

static void check_round_trip(GRand *random, struct mc_batch_writer *writer, size_t count)
{
	size_t columns = mc_batch_formats[writer->table].column_count;
	g_autofree uint64_t *entries = g_new(uint64_t, count * columns), *again = NULL;
	struct memcaller_batch batch = { 0 };

	for (size_t column = 0; column < columns; column++) {
		int shape = g_rand_int_range(random, 0, 60);
		uint64_t value = 0;

		for (size_t i = 0; i < count; i++)
			entries[i * columns + column] = value = draw(random, shape, value);
	}
	for (size_t i = 0; i < count; i++)
		mc_batch_add(writer, entries + i * columns);
	mc_batch_pack(writer, &batch);
	g_assert_cmpint(mc_batch_find_table(batch.table), ==, writer->table);
	again = unpack(writer->table, &batch);
	g_assert_nonnull(again);
	g_assert_cmpmem(again, batch.count * columns * 8, entries, count * columns * 8);

	if (batch.flags & MEMCALLER_BATCH_ZSTD) {
		char *letter = (char *)batch.data + g_rand_int_range(random, 0, strlen(batch.data)),
		     right = *letter;
		g_autofree uint64_t *spoiled = NULL;

		*letter = right == 'A' ? 'B' : 'A';
		spoiled = unpack(writer->table, &batch);
		g_assert_true(!spoiled || !memcmp(spoiled, entries, count * columns * 8));
		*letter = right;
	}

	/* A wrong count is noticed, unless there is no data to hold it against. */
	batch.count++;
	g_assert_true(!*batch.columns || !unpack(writer->table, &batch));
	mc_batch_clear(&batch);
}

static void test_round_trip(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int table = 0; table < MC_TABLE_COUNT; table++) {
		/* One writer for all, since a batch must owe nothing to the one before. */
		struct mc_batch_writer writer = { .table = table };

		for (int round = 0; round < 300; round++)
			check_round_trip(random, &writer, g_rand_int_range(random, 1, 2 + round));
		check_round_trip(random, &writer, MC_BATCH_MOST_ENTRIES);
	}
}

/* As a later release may write it: the columns in another order, and one of them unknown. */
static void test_columns_go_by_name(void)
{
	g_autofree char *data = g_base64_encode((const uint8_t[]){ 4, 1, 9, 9, 6, 0x80, 1 }, 7);
	const struct memcaller_batch batch = { .count = 2,
					       .columns = "+frame colour parent",
					       .data = data };
	uint64_t *entries = unpack(MC_TABLE_NODES, &batch);
	const uint64_t wanted[2][MC_NODES_COLUMNS] = {
		{ [MC_NODES_PARENT] = 3, [MC_NODES_FRAME] = 2 },
		{ [MC_NODES_PARENT] = 64, [MC_NODES_FRAME] = 1 },
	};

	g_assert_cmpmem(entries, sizeof(wanted), wanted, sizeof(wanted));
	g_free(entries);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/batch/round-trip", test_round_trip);
	g_test_add_func("/batch/columns-go-by-name", test_columns_go_by_name);
	return g_test_run();
}
