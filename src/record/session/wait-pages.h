/* SPDX-License-Identifier: MIT */
/*
 * LTTng's daemons wake programs through a page in /dev/shm, one for the machine and one for each
 * user. LTTng maps it without allocating it, so on a full /dev/shm whoever touches it dies of
 * SIGBUS. We allocate the pages first.
 */
#ifndef MC_RECORD_SESSION_WAIT_PAGES_H
#define MC_RECORD_SESSION_WAIT_PAGES_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Those of this process's user. Fails only for want of room. */
bool mc_wait_pages_allocate(GError **error);

/* Removes the page of a user that won't be seen again. */
void mc_wait_pages_remove(uid_t user);

#endif /* MC_RECORD_SESSION_WAIT_PAGES_H */
