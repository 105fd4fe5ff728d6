/* SPDX-License-Identifier: MIT */
/* Turns an image's rows into totals events. */
#ifndef MC_RECORD_COLLECTOR_TOTALS_H
#define MC_RECORD_COLLECTOR_TOTALS_H

#include "record/collector/reader.h"

/* Passes each row to mc_image_emit_totals(). */
void mc_totals_emit(struct mc_recorded_image *image, bool unchanged_too);

/* The calls that found no room, as rows of this image. */
void mc_totals_emit_overflow(struct mc_recorded_image *image);

/* How many per-call events the image has fired. */
uint64_t mc_totals_events(const struct mc_recorded_image *image);

#endif /* MC_RECORD_COLLECTOR_TOTALS_H */
