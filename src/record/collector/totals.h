/* SPDX-License-Identifier: MIT */
/* Reads the values of the runtime's rows from its counters. */
#ifndef MC_RECORD_COLLECTOR_TOTALS_H
#define MC_RECORD_COLLECTOR_TOTALS_H

#include "record/collector/reader.h"

typedef void mc_row_visitor(void *context, struct mc_image *image,
			    const struct mc_row_values *values);

/* Visits each row that may have changed. */
void mc_totals_read(struct mc_shm_reader *reader, struct mc_image *image, mc_row_visitor *visit,
		    void *context);

/* The same for the calls that found no room, as rows of this image. */
void mc_totals_read_overflow(struct mc_shm_reader *reader, struct mc_image *image,
			     mc_row_visitor *visit, void *context);

/* How many per-call events the image has fired. */
uint64_t mc_totals_events(const struct mc_shm_reader *reader, const struct mc_image *image);

#endif /* MC_RECORD_COLLECTOR_TOTALS_H */
