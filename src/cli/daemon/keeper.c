/* SPDX-License-Identifier: MIT */
#include "cli/daemon/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/daemon/identity.h"
#include "cli/daemon/relay.h"
#include "cli/daemon/services.h"
#include "cli/daemon/session.h"
#include "cli/daemon/users_sessions.h"
#include "cli/daemon/wait_pages.h"
#include "cli/system.h"

#define MAX_TRACED_PROCESSES 8192
#define CHECK_PERIOD_MS 1000
#define TRACE_REMOVED "the trace was removed while it was being written."

struct keeper {
	int socket;
	struct mc_session_options session;
	struct mc_identity identity;
	struct mc_relay relay;
	bool started;
	bool calls_abandoned;
};

static void tell(const struct keeper *keeper, enum mc_keeper_message type, const char *text)
{
	g_autofree char *message = g_strdup_printf("%c%s", type, text ?: "");

	send(keeper->socket, message, strlen(message), MSG_NOSIGNAL);
}

static void tell_fault(const struct keeper *keeper, const char *effect, const char *cause)
{
	g_autofree char *message = g_strdup_printf("%s: %s", effect, cause);

	tell(keeper, MC_KEEPER_FAULT, message);
}

static bool start(struct keeper *keeper, const char *home, GError **error)
{
	const struct mc_identity *identity = &keeper->identity;
	bool started;

	if (!mc_wait_pages_allocate(error) ||
	    !mc_services_init(home, keeper->session.per_call ? MAX_TRACED_PROCESSES : 1, error))
		return false;
	mc_services_deadline(MC_LONG_DEADLINE_S);
	if (keeper->session.live) {
		if (!mc_relay_start(&keeper->relay, keeper->session.name,
				    identity->borrowed_folders ? identity->alias
							       : keeper->relay.user,
				    error))
			return false;
		keeper->session.url = keeper->relay.url;
	}
	if (!mc_services_start_sessiond(error))
		return false;
	mc_services_expect_consumer();
	started = mc_session_start(&keeper->session, error);
	mc_services_found_consumer();
	return started;
}

/*
 * A writer gives up on an event only after it has waited for room for seconds, and would wait as
 * long for each later one. So the first loss switches the channel off, to let the program run.
 */
static bool check_losses(struct keeper *keeper, GError **error)
{
	struct mc_session_losses losses;

	if (!mc_session_losses(&keeper->session, &losses, error))
		return false;
	if (losses.totals)
		return mc_launch_fail(error, 0, "its events weren't being written out in time.");
	if (losses.calls && !keeper->calls_abandoned) {
		keeper->calls_abandoned = true;
		mc_session_abandon_calls(&keeper->session);
		tell_fault(keeper, "Later calls weren't recorded",
			   "LTTng's buffers stayed full, as they do when the disk or the network "
			   "stalls. Totals (no --calls) need far less of either.");
	}
	return true;
}

/* The daemons go on writing to files that have lost their names, and notice nothing. */
static bool check_trace_is_there(const struct keeper *keeper, GError **error)
{
	pid_t writer = keeper->session.live ? keeper->relay.pid : mc_services_consumer();
	g_autofree char *folder = getcwd(NULL, 0);

	return (folder ? !mc_has_removed_file(writer, folder) : errno != ENOENT) ||
	       mc_launch_fail(error, 0, TRACE_REMOVED);
}

/* Returns true when the launcher asks for the end or is gone, and false on a fault. */
static bool watch(struct keeper *keeper, GError **error)
{
	for (;;) {
		struct pollfd sources[] = {
			{ .fd = keeper->socket, .events = POLLIN },
			{ .fd = mc_services_log_fd(), .events = POLLIN },
		};
		int ready;

		mc_services_deadline(0);
		ready = poll(sources, G_N_ELEMENTS(sources), CHECK_PERIOD_MS);
		if (mc_services_fault())
			return false;
		if ((ready == 0 || sources[0].revents) && !check_trace_is_there(keeper, error))
			return false;
		if (sources[0].revents)
			return true;
		mc_services_deadline(MC_SHORT_DEADLINE_S);
		if (ready == 0 && !check_losses(keeper, error))
			return false;
	}
}

static bool flush(struct keeper *keeper, GError **error)
{
	mc_services_deadline(MC_LONG_DEADLINE_S);
	if (!mc_session_finish(&keeper->session, error) || mc_services_fault())
		return false;
	if (keeper->session.live)
		mc_relay_drain(&keeper->relay);
	return true;
}

/* What was done to the daemons, or what they said, explains more than the request that failed. */
static char *cause_of(const struct keeper *keeper, const GError *error)
{
	g_autofree char *sockets = g_build_filename(keeper->session.home, ".lttng", NULL);
	const char *fault = mc_services_fault();

	if (access(sockets, F_OK) != 0 && errno == ENOENT)
		return g_strdup_printf("memcaller's temporary folder %s was removed.",
				       keeper->session.home);
	if (!check_trace_is_there(keeper, NULL))
		return g_strdup(TRACE_REMOVED);
	if (mc_services_limit_met())
		return g_strdup(mc_services_limit_met());
	/* When a relay daemon is out of reach from the start, the request says that best. */
	if (error && (!fault || (keeper->session.url && !keeper->started)))
		return g_strdup(error->message);
	return g_strdup(fault);
}

static void keep(struct keeper *keeper, const char *home)
{
	g_autoptr(GError) error = NULL;

	keeper->started = start(keeper, home, &error);
	if (keeper->started)
		tell(keeper, MC_KEEPER_READY, keeper->relay.viewer_url);
	if (keeper->started && watch(keeper, &error) && flush(keeper, &error)) {
		/* The trace is whole, so the report needn't wait for the daemons to go. */
		tell(keeper, MC_KEEPER_ENDED, NULL);
	} else {
		g_autofree char *cause = cause_of(keeper, error);

		tell_fault(keeper, keeper->started ? "The recording ended early" : MC_START_FAILED,
			   cause);
	}
	/* Losing its daemon also frees a program that waits for room in a buffer. */
	mc_services_stop();
}

void mc_keeper_run(const struct mc_daemon_options *options, const char *home, int folder_fd,
		   int socket)
{
	g_autoptr(GError) error = NULL;
	struct keeper keeper = {
		.socket = socket,
		.session = { .name = g_strdup_printf("memcaller-%d-%08x", getppid(),
						     g_random_int()),
			     .home = home,
			     .url = options->url,
			     .live = options->live,
			     .per_call = options->per_call },
	};
	int not_entered = fchdir(folder_fd) != 0 ? errno : 0;
	char byte;

	/* Out of reach of the terminal, and of signals to the launcher's group. */
	setsid();
	mc_become_helper("mc-keeper", socket);
	umask(0077);
	/* systemd-tmpfiles spares a folder that is locked, however old it is. */
	flock(open(home, O_RDONLY | O_CLOEXEC), LOCK_SH | LOCK_NB);
	if (not_entered) {
		tell_fault(&keeper, "Can't enter the trace folder", g_strerror(not_entered));
	} else if ((options->per_call && !mc_users_sessions_check(&error)) ||
		   (options->live && !mc_relay_prepare(&keeper.relay, &error)) ||
		   !mc_identity_assume(&keeper.identity, home, &error)) {
		tell(&keeper, MC_KEEPER_FAULT, error->message);
	} else {
		keep(&keeper, home);
		mc_identity_leave(&keeper.identity, home);
	}
	tell(&keeper, MC_KEEPER_ENDED, NULL);
	/* A temporary trace has to last until the launcher has read it. */
	while (TEMP_FAILURE_RETRY(recv(socket, &byte, 1, 0)) > 0)
		;
	mc_remove_tree(home);
	_exit(0);
}
