/* SPDX-License-Identifier: MIT */
/* Turns addresses into a profile's frames, asking for each distinct one once. */
#ifndef MC_READ_NAMING_H
#define MC_READ_NAMING_H

#include "model/options.h"

struct mc_namer;

struct mc_namer *mc_namer_new(struct mc_profile *profile, const struct mc_options *options);
void mc_namer_free(struct mc_namer *namer);

/* Says where a trace lies, in case its binaries are bundled with it. */
void mc_namer_add_trace(struct mc_namer *namer, const char *folder);

/* Adds warnings about the binaries that couldn't be used to the profile. */
void mc_namer_warn(struct mc_namer *namer);

/* The module as symbols/symbols.h knows it. */
struct mc_binary *mc_namer_binary(struct mc_namer *namer, const struct mc_module *module);

/* Sites are innermost first. Inlined frames are added, and memcaller's own are dropped. */
struct mc_stack mc_namer_stack(struct mc_namer *namer, const struct mc_site *sites, size_t count,
			       enum memcaller_stack_end end);

#endif /* MC_READ_NAMING_H */
