/* SPDX-License-Identifier: MIT */
/*
 * The commands, and what they share. In each, argv[0] is the command's name. Each returns the
 * status to exit with, or -N to die by signal N.
 */
#ifndef MC_CLI_COMMANDS_H
#define MC_CLI_COMMANDS_H

#include "common/options.h"
#include "record/target/launch.h"

/* For bad usage or a failure, in the commands that run no program. */
#define EXIT_ERROR 2

int mc_cmd_diff(int argc, char **argv);
int mc_cmd_doctor(int argc, char **argv);
int mc_cmd_exec(int argc, char **argv);
int mc_cmd_record(int argc, char **argv);
int mc_cmd_report(int argc, char **argv);
int mc_cmd_run(int argc, char **argv);
int mc_cmd_bundle(int argc, char **argv);
int mc_cmd_top(int argc, char **argv);

/* Holds the end of what a program writes to the terminal, while the screen is ours. */
struct mc_held_output {
	int input; /* for the program to write to; the caller closes it */
	int requests;
};

/* Sets errno if it fails. */
bool mc_held_output_start(struct mc_held_output *held, int terminal);

/* Returns once all that was written so far is on the terminal. Nothing more is held back. */
void mc_held_output_release(const struct mc_held_output *held);

/* The options that run, record and exec share. */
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

#endif /* MC_CLI_COMMANDS_H */
