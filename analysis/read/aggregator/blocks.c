// SPDX-License-Identifier: MIT
/* The history of blocks and mappings, from which perf's data addresses get their owners. */
#include "read/aggregator/image.h"

void mc_blocks_record(struct mc_raw_image *image, const struct mc_block_record *record)
{
	if (!image->blocks)
		image->blocks = g_array_new(false, false, sizeof(*record));
	g_array_append_vals(image->blocks, record, 1);
}

void mc_blocks_publish(struct mc_profile *profile, struct mc_raw_image *image,
		       struct mc_stack_map maps[2])
{
	if (!image->blocks || image->unattributed)
		return;
	for (unsigned int i = 0; i < image->blocks->len; i++) {
		const struct mc_block_record *record =
			&g_array_index(image->blocks, struct mc_block_record, i);
		struct mc_block block = { .process = image->process,
					  .address = record->block.address,
					  .size = record->block.size,
					  .time_ns = record->block.time_ns };
		const struct mc_raw_row *row = NULL;

		if (record->block.row && record->of_call)
			row = mc_raw_row_at(image->calls->table, record->block.row - 1);
		else if (record->block.row && image->totals)
			row = mc_totals_find(image->totals, record->block.row);
		if (row) {
			block.owner = mc_stack_map_get(&maps[record->of_call], row->stack);
			block.is_mapping = row->tags.kind == MEMCALLER_KIND_MAP;
		}
		block.released = !row;
		g_array_append_val(profile->blocks, block);
	}
}
