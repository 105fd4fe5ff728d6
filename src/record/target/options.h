/* SPDX-License-Identifier: MIT */
/* The options that run, record and exec share. */
#ifndef MC_RECORD_TARGET_OPTIONS_H
#define MC_RECORD_TARGET_OPTIONS_H

#include "record/collector/collector.h"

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
	gboolean wait_children;
	bool keep_descriptors; /* the report goes to a file, which may be one of them */
	uint32_t extra_kinds;
	char **command;
};

/* Sets the defaults. A command adds its own options to the context, and then parses. */
GOptionContext *mc_launch_context(struct mc_launch_options *options, const char *summary);

/* Complains and returns false if an option is bad or the command is missing. */
bool mc_launch_parse(GOptionContext *context, struct mc_launch_options *options, int argc,
		     char **argv);

void mc_launch_options_clear(struct mc_launch_options *options);

#endif /* MC_RECORD_TARGET_OPTIONS_H */
