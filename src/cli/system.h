/* SPDX-License-Identifier: MIT */
/* Small services of the operating system that launching and the private daemon both need. */
#ifndef MC_CLI_SYSTEM_H
#define MC_CLI_SYSTEM_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Sets the error to the message, followed by the text of errno unless it is 0. Returns false. */
bool mc_launch_fail(GError **error, int number, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The state letter of proc(5), or 'X' if there is no such process. */
char mc_process_state(pid_t pid);

/* This process's children, and its open descriptors. Both are arrays of int. */
GArray *mc_list_children(void);
GArray *mc_list_descriptors(void);

/*
 * Makes a forked child a helper with only one descriptor, with every signal blocked, and with a
 * name that a pkill aimed at memcaller doesn't match.
 */
void mc_become_helper(const char *name, int kept_fd);

void mc_replace_with_null(int fd);

/* A new folder with a short path, free of odd characters, in a place that any user can reach. */
char *mc_make_temporary_folder(GError **error);

/* Neither follows symbolic links. */
void mc_remove_tree(const char *path);
void mc_chown_tree(const char *path, uid_t from, uid_t to);

#endif /* MC_CLI_SYSTEM_H */
