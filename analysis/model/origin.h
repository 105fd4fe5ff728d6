/* SPDX-License-Identifier: MIT */
/* Whose code a module or a frame is. The profile asks once for each. */
#ifndef MC_MODEL_ORIGIN_H
#define MC_MODEL_ORIGIN_H

#include "model/profile.h"

void mc_classify_module(struct mc_module *module);
void mc_classify_frame(struct mc_frame *frame);

#endif /* MC_MODEL_ORIGIN_H */
