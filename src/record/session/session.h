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
	const char *url; /* of a relay daemon to send the trace to; NULL for a local trace */
	bool live;	 /* through a relay daemon of our own, for a viewer */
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

#define MC_SUBBUFFERS 8
#define MC_BUFFERS_FOLDER "buffers" /* in the daemon's home, when they are files */

struct mc_buffer_limits {
	uint64_t page_size;
	uint64_t cpus;
	uint64_t shm_room;  /* free in /dev/shm */
	uint64_t file_size; /* each CPU's buffer is a file, to which "ulimit -f" applies */
};

/* Of one sub-buffer in each channel. */
struct mc_buffer_sizes {
	uint64_t totals;
	uint64_t calls;
	uint64_t metadata;
	bool in_files; /* /dev/shm has next to no room */
};

/* Returns false if even the smallest are larger than a file may be. */
bool mc_buffers_plan(const struct mc_buffer_limits *limits, bool per_call,
		     struct mc_buffer_sizes *sizes);

#endif /* MC_RECORD_SESSION_SESSION_H */
