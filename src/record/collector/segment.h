/* SPDX-License-Identifier: MIT */
/* The System V segment that holds the shared memory. */
#ifndef MC_RECORD_COLLECTOR_SEGMENT_H
#define MC_RECORD_COLLECTOR_SEGMENT_H

#include "record/collector/collector.h"

struct mc_segment {
	int id;
	void *memory; /* for shmdt() */
	size_t size;
};

/* It is marked for removal at once, so it goes with its last user however we end. */
bool mc_segment_create(struct mc_segment *segment, const struct mc_collector_options *options,
		       GError **error);

/* Whether any process but this one has it attached. */
bool mc_segment_in_use(const struct mc_segment *segment);

#endif /* MC_RECORD_COLLECTOR_SEGMENT_H */
