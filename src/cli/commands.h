/* SPDX-License-Identifier: MIT */
/*
 * The commands, and what they share. In each, argv[0] is the command's name. Each returns the
 * status to exit with, or -N to die by signal N.
 */
#ifndef MC_CLI_COMMANDS_H
#define MC_CLI_COMMANDS_H

#include "common/error.h"

int mc_cmd_diff(int argc, char **argv);
int mc_cmd_doctor(int argc, char **argv);
int mc_cmd_exec(int argc, char **argv);
int mc_cmd_record(int argc, char **argv);
int mc_cmd_report(int argc, char **argv);
int mc_cmd_run(int argc, char **argv);
int mc_cmd_bundle(int argc, char **argv);
int mc_cmd_top(int argc, char **argv);

/*
 * Parses the options out of argv, and complains about a bad one. The context's usage line then
 * reads "memcaller COMMAND". What is left is the command's name and its operands.
 */
bool mc_parse_options(GOptionContext *context, int *argc, char ***argv);

#endif /* MC_CLI_COMMANDS_H */
