/* SPDX-License-Identifier: MIT */
/*
 * The commands, and what they share. In each, argv[0] is the command's name. Each returns the
 * status to exit with, or -N to die by signal N.
 */
#ifndef MC_CLI_COMMANDS_H
#define MC_CLI_COMMANDS_H

#include <glib.h>
#include <stdbool.h>

int mc_cmd_diff(int argc, char **argv);
int mc_cmd_doctor(int argc, char **argv);
int mc_cmd_exec(int argc, char **argv);
int mc_cmd_record(int argc, char **argv);
int mc_cmd_report(int argc, char **argv);
int mc_cmd_run(int argc, char **argv);
int mc_cmd_bundle(int argc, char **argv);
int mc_cmd_top(int argc, char **argv);

/* Prints "memcaller: MESSAGE" on standard error, with control characters made harmless. */
void mc_complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

/*
 * Parses the options out of argv, and complains about a bad one. The context's usage line then
 * reads "memcaller COMMAND". What is left is the command's name and its operands.
 */
bool mc_parse_options(GOptionContext *context, int *argc, char ***argv);

/* The installed lib folder, found from this executable so that a prefix can be moved. */
const char *mc_library_dir(void);

#endif /* MC_CLI_COMMANDS_H */
