// SPDX-License-Identifier: MIT
/*
 * Which calls are libc's own, and the settings of its malloc. Those act on the whole program, so
 * they can harm other callers.
 */
#include <inttypes.h>

#include "explain/findings/diagnosis.h"

/* glibc's mmap threshold starts at the first, and follows freed blocks up to the second. */
#define LOWEST_THRESHOLD (128 << 10)
#define HIGHEST_THRESHOLD (32 << 20)

/* Clearing or copying this much costs no more than a page fault or an mprotect. */
#define BYTES_PER_CALL 8192

bool mc_row_in_libc(const struct mc_row *row, const char *function)
{
	mc_for_each_node(node, row->tags->profile, row->stack.node) {
		if (!mc_frame_is_libc(mc_row_frame(row, node)))
			break;
		if (!g_strcmp0(mc_public_name(mc_row_frame(row, node)), function))
			return true;
	}
	return false;
}

bool mc_row_in_allocator(const struct mc_row *row)
{
	static const char *const entries[] = { "malloc",	"calloc",	 "realloc",
					       "free",		"cfree",	 "memalign",
					       "aligned_alloc", "posix_memalign" };

	for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
		if (mc_row_in_libc(row, entries[i]))
			return true;
	/* In a stripped libc, a tail call leaves no frame with a name. */
	return row->inside && row->inside->kind == MEMCALLER_KIND_HEAP;
}

bool mc_row_in_glibc_malloc(const struct mc_row *row)
{
	return mc_row_is_from_libc(row) && mc_row_in_allocator(row);
}

bool mc_thresholds_pay(const struct mc_profile *profile, uint64_t saved_calls)
{
	const GPtrArray *heap = profile->rows_of[MEMCALLER_KIND_HEAP];
	double at_risk = 0;

	mc_for_each_row(row, heap) {
		struct mc_histogram sizes = mc_row_sizes(profile, row);

		if ((mc_row_is(row, "calloc") || mc_row_is_realloc(row)) &&
		    mc_histogram_limit(&sizes) > LOWEST_THRESHOLD)
			at_risk += row->metrics[MC_METRIC_BYTES];
	}
	return profile->kinds & MC_KIND_BIT(MEMCALLER_KIND_HEAP) &&
	       at_risk <= (double)saved_calls * BYTES_PER_CALL;
}

void mc_append_thresholds(GString *advice, uint64_t block_size, uint64_t held_bytes)
{
	uint64_t threshold = MAX(block_size, HIGHEST_THRESHOLD);

	g_string_append_printf(advice,
			       "MALLOC_MMAP_THRESHOLD_=%" PRIu64 " MALLOC_TRIM_THRESHOLD_=%" PRIu64,
			       threshold, 2 * MAX(threshold, held_bytes));
}
