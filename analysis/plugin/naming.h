/* SPDX-License-Identifier: MIT */
/* Turns addresses into a profile's frames, asking for each distinct one once. */
#ifndef MC_PLUGIN_NAMING_H
#define MC_PLUGIN_NAMING_H

#include "model/options.h"

/* An address inside an instruction, less its module's bias. With no module, just an address. */
struct mc_site {
	const struct mc_module *module;
	uint64_t offset;
};

struct mc_namer;

struct mc_namer *mc_namer_new(struct mc_profile *profile, const struct mc_options *options);
void mc_namer_free(struct mc_namer *namer);

/* Sites are innermost first. Inlined frames are added, and memcaller's own are dropped. */
const struct mc_stack *mc_namer_stack(struct mc_namer *namer, const struct mc_site *sites,
				      size_t count, enum memcaller_stack_end end);

#endif /* MC_PLUGIN_NAMING_H */
