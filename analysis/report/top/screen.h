/* SPDX-License-Identifier: MIT */
/* The live view's screen and keys. It uses the controlling terminal, whatever is redirected. */
#ifndef MC_REPORT_TOP_SCREEN_H
#define MC_REPORT_TOP_SCREEN_H

#include "model/options.h"
#include "report/top/rates.h"

struct mc_screen;

struct mc_screen *mc_screen_open(const char *title, const struct mc_options *options,
				 GError **error);
void mc_screen_close(struct mc_screen *screen);

/* Both must stay as they are until the next call. */
void mc_screen_show(struct mc_screen *screen, const struct mc_profile *profile,
		    const struct mc_rates *rates, bool ended);

/* Acts on the keys that come within the time. Returns false to quit. */
bool mc_screen_wait(struct mc_screen *screen, int milliseconds);

#endif /* MC_REPORT_TOP_SCREEN_H */
