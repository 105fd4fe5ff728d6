/* SPDX-License-Identifier: MIT */
/* What stands in the place of a stack in some of the samplers' rows. See docs/sampling.md. */
#ifndef MC_COMMON_REASONS_H
#define MC_COMMON_REASONS_H

#define MC_LOADING_LIBRARIES "[loading libraries]"
#define MC_LOST_SAMPLES "[lost samples]"
#define MC_OTHER_SYSTEM_CALLS "[other system calls]"
#define MC_UNRECORDED_PROCESSES "[unrecorded processes]"

#endif /* MC_COMMON_REASONS_H */
