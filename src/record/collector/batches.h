/* SPDX-License-Identifier: MIT */
/* Writes an image's rows as batches: each thing is defined once, and then only changes go out. */
#ifndef MC_RECORD_COLLECTOR_BATCHES_H
#define MC_RECORD_COLLECTOR_BATCHES_H

#include "probes.h"
#include "record/collector/image.h"

/* The changes of one image that wait to be written. */
struct mc_batches {
	const struct mc_probes *probes;
	struct mc_image *image;
	struct mc_batch_writer changes, sizes;
};

void mc_batches_begin(struct mc_batches *batches, const struct mc_probes *probes,
		      struct mc_image *image);
void mc_batches_add(struct mc_batches *batches, const struct mc_row_values *before,
		    const struct mc_row_values *after);
void mc_batches_flush(struct mc_batches *batches);

#endif /* MC_RECORD_COLLECTOR_BATCHES_H */
