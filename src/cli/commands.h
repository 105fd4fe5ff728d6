/* SPDX-License-Identifier: MIT */
/*
 * The commands, and what they share. In each, argv[0] is the command's name. Each returns the
 * status to exit with, or -N to die by signal N.
 */
#ifndef MC_CLI_COMMANDS_H
#define MC_CLI_COMMANDS_H

#include "common/options.h"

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

#endif /* MC_CLI_COMMANDS_H */
