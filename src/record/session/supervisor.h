/* SPDX-License-Identifier: MIT */
/* The supervisor process, and its messages: each is one of these letters, and then any text. */
#ifndef MC_RECORD_SESSION_SUPERVISOR_H
#define MC_RECORD_SESSION_SUPERVISOR_H

#include "record/session/daemon.h"

#define MC_SUPERVISOR_MESSAGE_SIZE 1024
#define MC_START_FAILED "LTTng couldn't start recording"

/* For starting and for flushing; and for any other request. */
#define MC_LONG_DEADLINE_S 60
#define MC_SHORT_DEADLINE_S 15

enum mc_supervisor_message {
	MC_SUPERVISOR_READY = 'R', /* with the live session's URL */
	MC_SUPERVISOR_FAULT = 'F',
	MC_SUPERVISOR_ENDED = 'E',
	MC_SUPERVISOR_FINISH = 'Q', /* from the launcher; closing the socket does as well */
};

G_NORETURN void mc_supervisor_run(const struct mc_daemon_options *options, const char *home,
				  int folder_fd, int socket);

#endif /* MC_RECORD_SESSION_SUPERVISOR_H */
