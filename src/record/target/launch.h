/* SPDX-License-Identifier: MIT */
/* One recording, from the daemon's start to the trace on disk. */
#ifndef MC_RECORD_TARGET_LAUNCH_H
#define MC_RECORD_TARGET_LAUNCH_H

#include "common/warnings.h"
#include "record/recorder.h"
#include "record/target/program.h"

enum mc_destination {
	MC_TO_FOLDER,
	MC_TO_TEMPORARY_FOLDER,
	MC_TO_RELAY,
	MC_TO_LIVE_VIEWER,
	MC_TO_OPERATOR, /* whichever sessions enable our events */
};

struct mc_launch_options {
	struct mc_collector_options collector;
	enum mc_destination destination;
	char *output; /* the trace folder; NULL to make up a name */
	char *url;
	int url_fd; /* where to tell a live session's URL, or -1 */
	bool wait_children;
	bool keep_descriptors; /* the report goes to a file, which may be one of them */
	char **command;
};

/* Gets the finished trace, before a temporary one is removed. Returns false on failure. */
typedef bool (*mc_trace_handler)(const char *folder, const struct mc_warnings *warnings,
				 void *data);

/*
 * Returns the status to exit with, or -N if signal N killed the program. Without a
 * handler, which is trusted to tell of it, whatever was lost is told on standard error.
 */
int mc_launch(const struct mc_launch_options *options, mc_trace_handler handler, void *data);

/* The folder that a trace goes to, with its file of notices. */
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

#endif /* MC_RECORD_TARGET_LAUNCH_H */
