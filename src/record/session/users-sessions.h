/* SPDX-License-Identifier: MIT */
/*
 * LTTng-UST joins the system's daemon and one other. With --calls that other is ours, so the
 * program's own events can't reach a session of the user's own daemon.
 */
#ifndef MC_RECORD_SESSION_USERS_SESSIONS_H
#define MC_RECORD_SESSION_USERS_SESSIONS_H

#include <glib.h>
#include <stdbool.h>

/* Fails if such a session is recording events other than memcaller's. */
bool mc_users_sessions_check(GError **error);

#endif /* MC_RECORD_SESSION_USERS_SESSIONS_H */
