/* SPDX-License-Identifier: MIT */
/* Passes the runtime's history on as block events, by which a perf.data file finds its owners. */
#ifndef MC_RECORD_SAMPLERS_BLOCKS_H
#define MC_RECORD_SAMPLERS_BLOCKS_H

#include "record/samplers/process.h"

/* Unless accesses are being recorded, the events that a recording gets. */
#define MC_DEFAULT_BLOCK_EVENTS 8192

/* Uses one of the events left. When there are none, the process's history is closed. */
void mc_block_events_add(struct mc_sampled_process *process, const struct mc_history_entry *record,
			 uint64_t *events_left);
void mc_block_events_emit(struct mc_sampled_process *process, const struct mc_collector *collector);

#endif /* MC_RECORD_SAMPLERS_BLOCKS_H */
