/* SPDX-License-Identifier: MIT */
/* The options that run, record and exec share. */
#ifndef MC_CLI_RECORD_H
#define MC_CLI_RECORD_H

#include "record/target/launch.h"

struct mc_record_request {
	struct mc_launch_options launch;
	bool live, kernel, accesses, no_patch;
};

extern const struct mc_launch_options mc_launch_defaults;

/* Sets the defaults, and makes a context that has every option but the ones named. */
GOptionContext *mc_record_context(struct mc_record_request *request, const char *const *except,
				  const char *summary);

/* Complains and returns false if an option is bad or the command is missing. */
bool mc_record_parse(GOptionContext *context, struct mc_record_request *request, int argc,
		     char **argv);

void mc_record_request_clear(struct mc_record_request *request);

typedef struct mc_record_request mc_record_request_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mc_record_request_t, mc_record_request_clear)

#endif /* MC_CLI_RECORD_H */
