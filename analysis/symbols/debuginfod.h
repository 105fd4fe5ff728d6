/* SPDX-License-Identifier: MIT */
#ifndef MC_DEBUGINFOD_H
#define MC_DEBUGINFOD_H

enum mc_debuginfod_file {
	MC_DEBUGINFOD_DEBUG_FILE,
	MC_DEBUGINFOD_BINARY
};

/*
 * Downloads a file from the servers in DEBUGINFOD_URLS, and returns its path in the cache. NULL if
 * they don't have it, or none is set. Any other failure sets `error`, and then no more is asked.
 */
char *mc_debuginfod_fetch(enum mc_debuginfod_file which, const char *build_id, int *error);

#endif
