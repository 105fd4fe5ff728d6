/* SPDX-License-Identifier: MIT */
/* The recording session, through liblttng-ctl. A local trace goes in the current folder. */
#ifndef MC_RECORD_SESSION_SESSION_H
#define MC_RECORD_SESSION_SESSION_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct mc_session_options {
	const char *name;
	const char *home;
	const char *url; /* NULL for a local trace */
	bool live;
	bool per_call;
};

/* Events that found no room, by channel. */
struct mc_session_losses {
	uint64_t totals;
	uint64_t calls;
};

typedef bool mc_session_request(const struct mc_session_options *session, GError **error);

bool mc_session_start(const struct mc_session_options *session, GError **error);
bool mc_session_losses(struct mc_session_losses *losses, GError **error);
void mc_session_abandon_calls(void);

/* Returns when every event has been written. */
bool mc_session_finish(const struct mc_session_options *session, GError **error);

/* Fails if a session of the user's own daemon is recording events other than memcaller's. */
bool mc_users_sessions_check(GError **error);

#endif /* MC_RECORD_SESSION_SESSION_H */
