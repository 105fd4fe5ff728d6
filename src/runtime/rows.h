/* SPDX-License-Identifier: MIT */
/* A lane's rows: one for each op, scope and stack. */
#ifndef MC_RUNTIME_ROWS_H
#define MC_RUNTIME_ROWS_H

#include "runtime/lane.h"
#include "runtime/scope.h"

struct mc_row *mc_row_by_walking(struct mc_lane *lane, uint32_t tag);

/* The row for the stack that entered the lane with this pc and sp, or NULL if there is no room. */
MC_INLINE struct mc_row *mc_row_find(struct mc_lane *lane, uintptr_t pc, uintptr_t sp,
				     enum mc_op op)
{
	uint32_t tag = mc_tag(op);
	struct mc_layout *layout = mc_layout_find(&lane->layouts, pc, sp, tag);

	return likely(layout) ? layout->value : mc_row_by_walking(lane, tag);
}

MC_INLINE void mc_row_add(struct mc_row *row, uint64_t size)
{
	row->counts.calls++;
	row->counts.bytes += size;
	row->counts.sizes[memcaller_size_bucket(size)]++;
}

/* Where this lane counts what it frees of another lane's row, or NULL. */
struct mc_live_counts *mc_releases_of(struct mc_lane *lane, uint32_t row);

#endif /* MC_RUNTIME_ROWS_H */
