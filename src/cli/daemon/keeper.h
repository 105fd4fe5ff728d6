/* SPDX-License-Identifier: MIT */
/* The keeper process, and its messages: each is one of these letters, and then any text. */
#ifndef MC_CLI_DAEMON_KEEPER_H
#define MC_CLI_DAEMON_KEEPER_H

#include "cli/daemon/daemon.h"

#define MC_KEEPER_MESSAGE_SIZE 1024
#define MC_START_FAILED "LTTng couldn't start recording"

/* For starting and for flushing; and for any other request. */
#define MC_LONG_DEADLINE_S 60
#define MC_SHORT_DEADLINE_S 15

enum mc_keeper_message {
	MC_KEEPER_READY = 'R', /* with the live session's URL */
	MC_KEEPER_FAULT = 'F',
	MC_KEEPER_ENDED = 'E',
	MC_KEEPER_FINISH = 'Q', /* from the launcher; closing the socket does as well */
};

G_NORETURN void mc_keeper_run(const struct mc_daemon_options *options, const char *home,
			      int folder_fd, int socket);

#endif /* MC_CLI_DAEMON_KEEPER_H */
