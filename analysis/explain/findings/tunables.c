// SPDX-License-Identifier: MIT
#include "explain/findings/tunables.h"

#include <inttypes.h>

#include "explain/origin.h"
#include "explain/findings/diagnosis.h"

/* glibc's mmap threshold starts at the first, and follows freed blocks up to the second. */
#define LOWEST_THRESHOLD (128 << 10)
#define HIGHEST_THRESHOLD (32 << 20)

/* Clearing or copying this much costs no more than a page fault or an mprotect. */
#define BYTES_PER_CALL 8192

bool mc_row_in_glibc_malloc(const struct mc_row *row)
{
	return row->stack->depth && mc_frame_is_libc(row->stack->frames[0]) &&
	       mc_row_in_allocator(row);
}

bool mc_thresholds_pay(const struct mc_profile *profile, uint64_t saved_calls)
{
	double at_risk = 0;

	for (unsigned int i = 0; i < profile->rows->len; i++) {
		const struct mc_row *row = mc_profile_row(profile, i);

		if ((mc_row_is(row, "calloc") || mc_row_is_realloc(row)) &&
		    mc_histogram_limit(&row->sizes) > LOWEST_THRESHOLD)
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
