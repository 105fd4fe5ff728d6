// SPDX-License-Identifier: MIT
/* Buffer sizes for machines that the tests don't run on. */
#include <glib.h>

#include "record/session/session.h"

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)

static void check_valid(uint64_t size, const struct mc_buffer_limits *limits)
{
	g_assert_cmpuint(size, >=, MAX(limits->page_size, 32 * KIB));
	g_assert_cmpuint(size & (size - 1), ==, 0);
}

static void check_machine(const struct mc_buffer_limits *limits, bool per_call)
{
	struct mc_buffer_sizes sizes;
	uint64_t per_cpu;

	g_assert_true(mc_buffers_plan(limits, per_call, &sizes));
	check_valid(sizes.totals, limits);
	check_valid(sizes.calls, limits);
	check_valid(sizes.metadata, limits);
	per_cpu = (sizes.totals + sizes.calls) * (MC_SUBBUFFERS + 1);
	g_assert_true(sizes.in_files || per_cpu * limits->cpus <= limits->shm_room / 2);
}

static void test_any_machine(void)
{
	static const uint64_t rooms[] = { 0, MIB, 64 * MIB, 1024 * MIB, UINT64_MAX };
	struct mc_buffer_limits limits = { .file_size = UINT64_MAX };

	for (limits.page_size = 4 * KIB; limits.page_size <= 256 * KIB; limits.page_size *= 4) {
		for (limits.cpus = 1; limits.cpus <= 512; limits.cpus++) {
			for (size_t i = 0; i < 2 * G_N_ELEMENTS(rooms); i++) {
				limits.shm_room = rooms[i / 2];
				check_machine(&limits, i % 2);
			}
		}
	}
}

static void test_file_size(void)
{
	struct mc_buffer_limits limits = { 4 * KIB, 2, UINT64_MAX, MIB };
	struct mc_buffer_sizes sizes;

	g_assert_true(mc_buffers_plan(&limits, true, &sizes));
	g_assert_cmpuint(sizes.calls, ==, 64 * KIB);
	limits.file_size = 256 * KIB;
	g_assert_false(mc_buffers_plan(&limits, true, &sizes));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/buffers/any-machine", test_any_machine);
	g_test_add_func("/buffers/file-size", test_file_size);
	return g_test_run();
}
