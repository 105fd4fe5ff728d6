/* SPDX-License-Identifier: MIT */
/* Passes the runtime's history on as block events, by which a perf.data file finds its owners. */
#include "common/containers.h"
#include "record/samplers/private.h"

void mc_block_events_add(struct mc_sampled_process *process, const struct mc_history_entry *record,
			 uint64_t *events_left)
{
	bool begins = record->type == MC_HISTORY_ALLOCATED || record->type == MC_HISTORY_MAPPED;
	struct memcaller_block block = {
		.image = process->image->id,
		.row = begins ? record->row : 0,
		.time_ns = record->time_ns,
		.address = record->address,
		.size = record->size,
	};

	if (record->type == MC_HISTORY_OWN || record->type == MC_HISTORY_IO_FAULTS ||
	    (begins && !record->row))
		return;
	/* Where the history breaks off, all is released, or a sample could get the wrong owner. */
	if (record->type == MC_HISTORY_LOST || !*events_left) {
		if (!process->has_open_blocks)
			return;
		block.row = block.address = 0;
		block.size = UINT64_MAX;
		process->has_open_blocks = false;
	} else {
		process->has_open_blocks = true;
		--*events_left;
	}
	g_array_append_val(process->blocks, block);
}

void mc_block_events_emit(struct mc_sampled_process *process, const struct mc_collector *collector)
{
	mc_for_each_item(const struct memcaller_block, block, process->blocks)
		collector->probes->block(block);
	g_array_set_size(process->blocks, 0);
}
