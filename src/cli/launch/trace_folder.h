/* SPDX-License-Identifier: MIT */
/*
 * The folder that a trace goes to, and the file in it that tells a reader of faults which the
 * trace itself can't hold.
 */
#ifndef MC_CLI_LAUNCH_TRACE_FOLDER_H
#define MC_CLI_LAUNCH_TRACE_FOLDER_H

#include <glib.h>
#include <stdbool.h>

#define MC_NOTICES_FILE "memcaller-notices"

struct mc_trace_folder {
	char *path;
	char *notices_path;
	int notices_fd;
	bool created;
};

/* Takes a folder that is new or empty. With no path, names one after the program and the time. */
bool mc_trace_folder_claim(struct mc_trace_folder *folder, const char *path, const char *program,
			   GError **error);

/* Leaves the faults, one to a line, or no file if there are none. */
void mc_trace_folder_finish(struct mc_trace_folder *folder, const GString *faults);

/* Undoes the claim, when the program never ran. */
void mc_trace_folder_discard(struct mc_trace_folder *folder);

void mc_trace_folder_clear(struct mc_trace_folder *folder);

#endif /* MC_CLI_LAUNCH_TRACE_FOLDER_H */
