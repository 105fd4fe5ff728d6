/* SPDX-License-Identifier: MIT */
#ifndef MC_EXPLAIN_NOTED_H
#define MC_EXPLAIN_NOTED_H

#include "model/profile.h"

/* Gives a time to the copies of memcaller_note_copy(). Call it after mc_find_nesting(). */
void mc_time_noted_copies(struct mc_profile *profile);

#endif /* MC_EXPLAIN_NOTED_H */
