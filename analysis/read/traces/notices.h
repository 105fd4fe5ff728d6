/* SPDX-License-Identifier: MIT */
/* Faults that a trace couldn't hold, such as a full disk. The recorder leaves them beside it. */
#ifndef MC_READ_TRACES_NOTICES_H
#define MC_READ_TRACES_NOTICES_H

/* Its recorder holds a lock on it for as long as the recording is in progress. */
#define MC_NOTICES_FILE "memcaller-notices"

#define MC_IN_PROGRESS "The recording is still in progress, so its latest calls aren't here yet."

/* The notices of the recording that the folder is, or is in; NULL if none. Use g_strfreev(). */
char **mc_notices_for(const char *folder);

#endif /* MC_READ_TRACES_NOTICES_H */
