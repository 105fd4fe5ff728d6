/* SPDX-License-Identifier: MIT */
/* The supervisor process. It ends the recording when the launcher sends a byte, or is gone. */
#ifndef MC_RECORD_SESSION_SUPERVISOR_H
#define MC_RECORD_SESSION_SUPERVISOR_H

#include "record/session/daemon.h"

#define MC_START_FAILED "LTTng couldn't start recording"

/* For starting and for flushing; and for any other request. */
#define MC_LONG_DEADLINE_S 60
#define MC_SHORT_DEADLINE_S 15

struct mc_supervisor_message {
	enum {
		MC_SUPERVISOR_READY,
		MC_SUPERVISOR_WARNING,
		MC_SUPERVISOR_ENDED
	} type;
	char id[32];
	char text[1024]; /* of a warning; or, when ready, the live session's URL */
};

G_NORETURN void mc_supervisor_run(const struct mc_daemon_options *options, const char *home,
				  int folder_fd, int socket);

/* Who the private daemons run as. The current folder must be the trace's. */
struct mc_identity {
	uid_t alias;	       /* 0 if we stayed ourselves */
	bool borrowed_folders; /* the alias is a real uid, which owns them for now */
	uid_t folder_owner;
};

bool mc_identity_assume(struct mc_identity *identity, const char *home, GError **error);

/* Call it once the daemons are gone. */
void mc_identity_leave(const struct mc_identity *identity, const char *home);

#endif /* MC_RECORD_SESSION_SUPERVISOR_H */
