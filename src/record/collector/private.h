/* SPDX-License-Identifier: MIT */
/* What the collector's own files share. */
#ifndef MC_RECORD_COLLECTOR_PRIVATE_H
#define MC_RECORD_COLLECTOR_PRIVATE_H

#include <sys/utsname.h>

#include "record/collector/reader.h"
#include "record/collector/segment.h"
#include "probes.h"

struct mc_collector {
	struct mc_collector_options options;
	struct mc_segment segment;
	struct mc_shm_reader *reader;
	struct mc_execs *execs;
	struct mc_observer *observer;
	struct mc_recorded_image *spare_image;
	GHashTable *running; /* the latest image of each process, as a set */
	uint64_t pid_namespace;
	uint64_t start_ns, next_emit_ns, next_repeat_ns;
	int64_t next_search_us;
	uint64_t images;
	pid_t child;
	struct rusage usage;
	bool reaped;

	const struct mc_probes *probes;
	struct utsname machine;
	GPtrArray *notices;
	size_t unpaced_bytes;
	bool was_enabled;
};

void mc_emit_recording(const struct mc_collector *collector, bool ended);
void mc_emit_notices(const struct mc_collector *collector);

/* Emits what has changed, or everything. An image that has ended is closed. */
void mc_emit_image(struct mc_recorded_image *image, bool everything);

#endif /* MC_RECORD_COLLECTOR_PRIVATE_H */
