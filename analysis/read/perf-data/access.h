/* SPDX-License-Identifier: MIT */
/* Adds the samples of a perf.data file to a profile, as rows of the access kind. */
#ifndef MC_READ_PERF_DATA_ACCESS_H
#define MC_READ_PERF_DATA_ACCESS_H

#include "symbols/symbols.h"

/* What record --accesses adds to a trace folder. A perf.data there may be anything else. */
#define MC_ACCESSES_FILE "memcaller-accesses.data"

/* An address in one of profile->blocks gets that block's owner. */
bool mc_read_accesses(struct mc_profile *profile, struct mc_symbolizer *symbolizer,
		      const char *path, GError **error);

#endif /* MC_READ_PERF_DATA_ACCESS_H */
