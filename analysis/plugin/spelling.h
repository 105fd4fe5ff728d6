/* SPDX-License-Identifier: MIT */
/* Messages name the command's flags. The sink's user has parameters instead. */
#ifndef MC_PLUGIN_SPELLING_H
#define MC_PLUGIN_SPELLING_H

#include "model/profile.h"

/* "--top 5" becomes "-p top=5", and so on for each option of a report. Free the result. */
char *mc_spell_as_parameters(const char *text);

/* The same for the profile's warnings, notes and advice. */
void mc_spell_profile(struct mc_profile *profile);

#endif /* MC_PLUGIN_SPELLING_H */
