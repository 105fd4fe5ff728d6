/* SPDX-License-Identifier: MIT */
/* Current rates, from successive readings of a live profile. */
#ifndef MC_REPORT_TOP_RATES_H
#define MC_REPORT_TOP_RATES_H

#include "model/rows.h"

/* A copy of a row whose calls, bytes and time are per second. */
struct mc_rate {
	struct mc_row row;
	uint64_t total_calls;
	uint64_t total_bytes;
};

struct mc_rates {
	GQueue readings; /* the oldest first */
	GArray *rates;	 /* struct mc_rate */
};

/* Start from a zeroed struct. With "whole_run", rates are averages since the profile's start. */
void mc_rates_update(struct mc_rates *rates, const struct mc_profile *profile, int64_t now_us,
		     bool whole_run);
void mc_rates_clear(struct mc_rates *rates);

#endif /* MC_REPORT_TOP_RATES_H */
