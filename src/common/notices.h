/* SPDX-License-Identifier: MIT */
/*
 * The file beside a trace that has the warnings which the trace itself can't hold, such as that the
 * disk filled up. Each line is "[ID] TEXT". The recorder locks it while the recording goes on.
 */
#ifndef MC_COMMON_NOTICES_H
#define MC_COMMON_NOTICES_H

#include "common/warnings.h"

#define MC_NOTICES_FILE "memcaller-notices"
/* It always has this size, so that it can be rewritten on a full disk. */
#define MC_NOTICES_SIZE 4096

/* The id of the one warning that a locked file gives. */
#define MC_IN_PROGRESS "in-progress"

/* Returns false, with errno, on failure. */
bool mc_notices_write(int fd, const struct mc_warnings *warnings);

/* Those of the recording that the folder is, or is in. All are lossy. */
struct mc_warnings mc_notices_for(const char *folder);

#endif /* MC_COMMON_NOTICES_H */
