/* SPDX-License-Identifier: MIT */
/* Small services of the operating system that launching and the private daemon both need. */
#ifndef MC_RECORD_SYSTEM_H
#define MC_RECORD_SYSTEM_H

#include "common/error.h"
#include "common/proc.h"

/* The installed lib folder, found from this executable so that a prefix can be moved. */
const char *mc_library_dir(void);

/* This process's children, and its open descriptors. Both are arrays of int. */
GArray *mc_list_children(void);
GArray *mc_list_descriptors(void);

/* Whether the process holds a file open that was below the folder, and has been removed. */
bool mc_has_removed_file(pid_t pid, const char *folder);

/*
 * Makes a forked child a helper with only one descriptor, with every signal blocked, and with a
 * name that a pkill aimed at memcaller doesn't match.
 */
void mc_become_helper(const char *name, int kept_fd);

void mc_replace_with_null(int fd);

/* Blocks every signal, or none. */
void mc_block_signals(bool all);

/* A TCP socket that is bound to a free port of 127.0.0.1, or -1. */
int mc_bind_loopback(unsigned int *port);

/* The bytes that are free on the path's file system: 0 if unknown, UINT64_MAX if unlimited. */
uint64_t mc_free_room(const char *path);

/*
 * A new folder with a short path, free of odd characters, in a place that any user can reach and
 * that the program is unlikely to empty.
 */
char *mc_make_temporary_folder(GError **error);

/* None follows symbolic links below the path. */
bool mc_tree_has_file(const char *path, const char *pattern); /* one that isn't empty */
void mc_remove_tree(const char *path);
void mc_chown_tree(const char *path, uid_t from, uid_t to);

#endif /* MC_RECORD_SYSTEM_H */
