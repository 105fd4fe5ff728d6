/* SPDX-License-Identifier: MIT */
/*
 * Threads count and trade blocks through the real runtime, and the collector's reader must find
 * the sums. The blocks are only addresses. It is also built with ThreadSanitizer.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>

#include "record/collector/reader.h"
#include "runtime/heap.h"
#include "runtime/rows.h"
#include "runtime/shm.h"

#define SHM_BYTES (64 << 20)
#define MOST_ROWS 32768
#define WAVES 25
#define THREADS 4
#define TURNS 2000
#define PLACES 5000
#define LARGEST (3 << 20)

struct sums {
	uint64_t copies, copied, allocations, live_blocks, live_bytes, peak_bytes;
};

/* 0 for a free place, 1 for one that a thread is working on, else 2 plus the block's size. */
static uint32_t places[PLACES];
static struct sums expected, found;
static struct mc_shm_reader *reader;

static uint64_t latest[MOST_ROWS][MC_ROW_VALUES];

static void keep_row(void *unused, struct mc_image *image, const struct mc_row_values *values)
{
	(void)unused, (void)image;
	g_assert_cmpuint(values->at[MC_CHANGES_ROW], <, MOST_ROWS);
	for (unsigned int i = 0; i < MC_ROW_VALUES; i++)
		latest[values->at[MC_CHANGES_ROW]][i] = mc_value(values, i);
}

static void add_up(const struct mc_image *image)
{
	for (uint32_t id = 1; id <= image->rows.rows->len; id++) {
		bool copy = mc_rows_definition(&image->rows, id)->kind == MEMCALLER_KIND_COPY;

		*(copy ? &found.copies : &found.allocations) += latest[id][MC_VALUE(CALLS)];
		found.copied += copy ? latest[id][MC_VALUE(BYTES)] : 0;
		found.live_blocks += latest[id][MC_VALUE(LIVE_BLOCKS)];
		found.live_bytes += latest[id][MC_VALUE(LIVE_BYTES)];
		found.peak_bytes += latest[id][MC_VALUE(PEAK_BYTES)];
	}
}

/* From places that share a shadow's word to those that are too sparse for a shadow. */
static uintptr_t address_of(unsigned int place)
{
	static const uintptr_t bases[] = { 0x10000000, 0x30000010, 0x50000000, 0x70000000 };
	static const uintptr_t strides[] = { 8, 32, 48, 1040 };

	return bases[place % 4] + place / 4 * strides[place % 4];
}

/* Sizes may overlap their neighbours, except that no two small blocks cover one word's middle. */
static size_t size_at(unsigned int place, unsigned int *seed)
{
	if (rand_r(seed) % 50 == 0)
		return (1 << MC_SHADOW_SIZE_BITS) + rand_r(seed) % LARGEST;
	return rand_r(seed) % (place % 16 ? 600 : MC_SHADOW_HALF + 1);
}

static __attribute__((noinline)) void allocate(unsigned int place, size_t size)
{
	mc_heap_count(MC_OP_malloc, address_of(place), size, MC_FRAME_WORDS(MC_CALLER_FRAME()));
	mc_count(MC_OP_memcpy, size, MC_FRAME_WORDS(MC_CALLER_FRAME()));
	mc_signal_barrier();
}

static __attribute__((noinline)) struct mc_heap_block release(unsigned int place)
{
	uintptr_t address = address_of(place);
	struct mc_regs frame = MC_CALLER_FRAME();
	struct mc_heap_block block = mc_heap_release_quickly(address, frame.pc, frame.sp);

	if (block.row)
		return block;
	return mc_heap_release(mc_blocks_near(address), address, false, MC_FRAME_WORDS(frame));
}

static void take_a_turn(unsigned int *seed, struct sums *sums)
{
	unsigned int place = rand_r(seed) % PLACES;
	uint32_t state = __atomic_exchange_n(&places[place], 1, __ATOMIC_ACQUIRE);
	size_t size = size_at(place, seed);

	if (state == 1)
		return;
	if (state) {
		g_assert_cmpuint(release(place).size, ==, state - 2);
		g_assert_cmpuint(release(place).row, ==, 0);
		sums->live_blocks--;
		sums->live_bytes -= state - 2;
	} else {
		allocate(place, size);
		sums->allocations++;
		sums->copied += size;
		sums->live_blocks++;
		sums->live_bytes += size;
	}
	mc_store_release(&places[place], state ? 0 : size + 2);
}

struct worker {
	pthread_t thread;
	unsigned int seed;
	struct sums sums;
};

static void *work(void *data)
{
	struct worker *worker = data;
	char scope[] = { (char)('a' + worker->seed % 5), '\0' };

	mc_scope_begin(scope);
	for (int turn = 0; turn < TURNS; turn++)
		take_a_turn(&worker->seed, &worker->sums);
	return NULL;
}

static void check_sums(void)
{
	struct mc_image *image = mc_shm_reader_image(reader, mc_image.id);

	found = (struct sums){ 0 };
	mc_shm_reader_scan(reader);
	mc_totals_read(reader, image, keep_row, NULL);
	add_up(image);
	g_assert_false(reader->damaged);
	g_assert_cmpuint(mc_image.record->warnings, ==, 0);
	g_assert_cmpuint(found.allocations, ==, expected.allocations);
	g_assert_cmpuint(found.copies, ==, expected.allocations);
	g_assert_cmpuint(found.copied, ==, expected.copied);
	g_assert_cmpuint(found.live_blocks, ==, expected.live_blocks);
	g_assert_cmpuint(found.live_bytes, ==, expected.live_bytes);
}

static void test_one_thread_has_the_exact_peak(void)
{
	unsigned int seed = 1;

	for (int turn = 0; turn < 10 * TURNS; turn++) {
		take_a_turn(&seed, &expected);
		expected.peak_bytes = MAX(expected.peak_bytes, expected.live_bytes);
	}
	check_sums();
	g_assert_cmpuint(found.peak_bytes, ==, expected.peak_bytes);
}

static void test_a_block_replaces_one_that_was_freed_unseen(void)
{
	static const size_t sizes[] = { 100, 200, 5000, 6000 };
	unsigned int place = PLACES + 1;

	for (int turn = 0; turn < 1000; turn++) {
		allocate(place, 100);
		g_assert_cmpuint(release(place).size, ==, 100);
	}
	g_assert_nonnull(mc_shadow_word(mc_block_table_of(address_of(place)), 0));
	expected.allocations += 1000;
	expected.copied += 1000 * 100;
	for (size_t i = 1; i < MC_ARRAY_SIZE(sizes); i++) {
		allocate(place, sizes[i - 1]);
		allocate(place, sizes[i]);
		g_assert_cmpuint(release(place).size, ==, sizes[i]);
		expected.allocations += 2;
		expected.copied += sizes[i - 1] + sizes[i];
	}
	g_assert_cmpuint(release(place).row, ==, 0);
	check_sums();
}

static void test_threads_trade_blocks(void)
{
	for (unsigned int wave = 0; wave < WAVES; wave++) {
		struct worker workers[THREADS] = { 0 };

		for (unsigned int i = 0; i < THREADS; i++) {
			workers[i].seed = wave * THREADS + i;
			pthread_create(&workers[i].thread, NULL, work, &workers[i]);
		}
		for (unsigned int i = 0; i < THREADS; i++) {
			pthread_join(workers[i].thread, NULL);
			expected.allocations += workers[i].sums.allocations;
			expected.copied += workers[i].sums.copied;
			expected.live_blocks += workers[i].sums.live_blocks;
			expected.live_bytes += workers[i].sums.live_bytes;
		}
	}
	check_sums();
	g_assert_cmpuint(found.peak_bytes, >, expected.peak_bytes / 10 * 9);
}

int main(int argc, char **argv)
{
	struct mc_settings settings = { .kinds = 7, .depth = 16 };
	int segment = shmget(IPC_PRIVATE, SHM_BYTES, IPC_CREAT | 0600);
	g_autofree char *id = g_strdup_printf("%d", segment);

	reader = mc_shm_reader_attach(shmat(segment, NULL, 0), SHM_BYTES, &settings);
	shmctl(segment, IPC_RMID, NULL);
	g_setenv(MC_SHM_VARIABLE, id, TRUE);
	g_assert_true(mc_image_start());

	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/runtime/one-thread-has-the-exact-peak",
			test_one_thread_has_the_exact_peak);
	g_test_add_func("/runtime/a-block-replaces-one-that-was-freed-unseen",
			test_a_block_replaces_one_that_was_freed_unseen);
	g_test_add_func("/runtime/threads-trade-blocks", test_threads_trade_blocks);
	return g_test_run();
}
