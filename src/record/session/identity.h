/* SPDX-License-Identifier: MIT */
/* Who the private daemons run as. The current folder must be the trace's. */
#ifndef MC_RECORD_SESSION_IDENTITY_H
#define MC_RECORD_SESSION_IDENTITY_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct mc_identity {
	uid_t alias;	       /* 0 if we stayed ourselves */
	bool borrowed_folders; /* the alias is a real uid, which owns them for now */
	uid_t folder_owner;
};

bool mc_identity_assume(struct mc_identity *identity, const char *home, GError **error);

/* Call it once the daemons are gone. */
void mc_identity_leave(const struct mc_identity *identity, const char *home);

#endif /* MC_RECORD_SESSION_IDENTITY_H */
