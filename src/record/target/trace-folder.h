/* SPDX-License-Identifier: MIT */
/* The folder that a trace goes to, with its file of notices. */
#ifndef MC_RECORD_TARGET_TRACE_FOLDER_H
#define MC_RECORD_TARGET_TRACE_FOLDER_H

#include "common/notices.h"

struct mc_trace_folder {
	char *path;
	int fd; /* these two are open once it is claimed */
	int notices_fd;
	bool claimed;
	bool created;
};

/* Takes a folder that is new or empty. With no path, names one after the program and the time. */
bool mc_trace_folder_claim(struct mc_trace_folder *folder, const char *path, const char *program,
			   GError **error);

/* Takes a temporary folder of our own, whatever is in it. */
bool mc_trace_folder_adopt(struct mc_trace_folder *folder, const char *path, GError **error);

/*
 * Leaves the warnings as notices, or no file if there are none. The path follows a folder that was
 * moved. Returns whether a trace is there.
 */
bool mc_trace_folder_finish(struct mc_trace_folder *folder, const struct mc_warnings *warnings);

/* Undoes the claim, when the program never ran. */
void mc_trace_folder_discard(struct mc_trace_folder *folder);

void mc_trace_folder_clear(struct mc_trace_folder *folder);

#endif /* MC_RECORD_TARGET_TRACE_FOLDER_H */
