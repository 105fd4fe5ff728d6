/* SPDX-License-Identifier: MIT */
/* The live view. */
#ifndef MC_REPORT_TOP_SCREEN_H
#define MC_REPORT_TOP_SCREEN_H

#include "model/options.h"

/* rates.c: current rates, from successive readings of a live profile. */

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

/*
 * screen.c: the live view's screen and keys. It uses the controlling terminal, whatever is
 * redirected.
 */
struct mc_screen *mc_screen_open(const char *title, const struct mc_options *options,
				 GError **error);
void mc_screen_close(struct mc_screen *screen);

/* Both must stay as they are until the next call. */
void mc_screen_show(struct mc_screen *screen, const struct mc_profile *profile,
		    const struct mc_rates *rates, bool ended);

/* Acts on the keys that come within the time. Returns false to quit. */
bool mc_screen_wait(struct mc_screen *screen, int milliseconds);

#endif /* MC_REPORT_TOP_SCREEN_H */
