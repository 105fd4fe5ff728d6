/* SPDX-License-Identifier: MIT */
/* Turns sites into a profile's frames, asking for each distinct one once. */
#ifndef MC_SYMBOLS_NAMING_H
#define MC_SYMBOLS_NAMING_H

#include "symbols/symbols.h"

struct mc_namer {
	struct mc_profile *profile;
	struct mc_symbolizer *symbolizer;
	GHashTable *sites;
};

struct mc_namer *mc_namer_new(struct mc_profile *profile, const struct mc_options *options);
void mc_namer_free(struct mc_namer *namer);

/*
 * The frames at a site, innermost first, and how many: inlined ones are added, and memcaller's own
 * are dropped. They last as long as the namer.
 */
size_t mc_namer_frames(struct mc_namer *namer, struct mc_site site,
		       const struct mc_frame *const **frames);

#endif /* MC_SYMBOLS_NAMING_H */
