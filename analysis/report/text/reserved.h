/* SPDX-License-Identifier: MIT */
/* Memory that was reserved, against what was touched. Only the second costs anything. */
#ifndef MC_REPORT_TEXT_RESERVED_H
#define MC_REPORT_TEXT_RESERVED_H

#include "report/text/view.h"

/* A record for each line that allocates or maps. Empty if faults weren't recorded. */
GPtrArray *mc_reservations(const struct mc_profile *profile);

/* Takes out of the heap's ranking the callers whose memory was hardly touched. */
void mc_drop_untouched(struct mc_section *heap, const GPtrArray *reservations);

/* Names those callers. */
void mc_write_untouched(const struct mc_view *view, const GPtrArray *reservations);

/* Lists every large owner. */
void mc_write_reservations(const struct mc_view *view, const GPtrArray *reservations);

#endif /* MC_REPORT_TEXT_RESERVED_H */
