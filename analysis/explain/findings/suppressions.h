/* SPDX-License-Identifier: MIT */
/* Files of leaks that are known, in LeakSanitizer's format: a "leak:PATTERN" on each line. */
#ifndef MC_EXPLAIN_FINDINGS_SUPPRESSIONS_H
#define MC_EXPLAIN_FINDINGS_SUPPRESSIONS_H

#include "model/profile.h"

/* The paths end with NULL, or are NULL. The result holds GPatternSpec. */
GPtrArray *mc_suppressions_load(char *const *paths, GError **error);

bool mc_is_suppressed(const GPtrArray *patterns, const struct mc_frame *frame);

#endif /* MC_EXPLAIN_FINDINGS_SUPPRESSIONS_H */
