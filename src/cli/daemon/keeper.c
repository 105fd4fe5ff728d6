/* SPDX-License-Identifier: MIT */
#include "cli/daemon/keeper.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/daemon/identity.h"
#include "cli/daemon/relay.h"
#include "cli/daemon/services.h"
#include "cli/daemon/session.h"
#include "cli/system.h"

#define MAX_TRACED_PROCESSES 8192
#define CHECK_PERIOD_MS 1000
#define START_DEADLINE_S 60
#define CHECK_DEADLINE_S 15
#define FLUSH_DEADLINE_S 60

struct keeper {
	int socket;
	struct mc_session_options session;
	struct mc_relay relay;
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
	bool started;

	if (!mc_services_init(home, keeper->session.per_call ? MAX_TRACED_PROCESSES : 1, error))
		return false;
	mc_services_deadline(START_DEADLINE_S);
	if (keeper->session.live) {
		if (!mc_relay_start(&keeper->relay, keeper->session.name, error))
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
		if (sources[0].revents)
			return true;
		mc_services_deadline(CHECK_DEADLINE_S);
		if (ready == 0 && !check_losses(keeper, error))
			return false;
	}
}

static bool flush(struct keeper *keeper, GError **error)
{
	mc_services_deadline(FLUSH_DEADLINE_S);
	if (!mc_session_finish(&keeper->session, error) || mc_services_fault())
		return false;
	if (keeper->session.live)
		mc_relay_drain(&keeper->relay);
	return true;
}

/* What the daemons did or said explains more than the request that failed as a result. */
static const char *cause_of(const GError *error)
{
	return mc_services_fault() ?: error->message;
}

static void keep(struct keeper *keeper, const char *home)
{
	g_autoptr(GError) error = NULL;

	if (!start(keeper, home, &error)) {
		tell_fault(keeper, "LTTng couldn't start recording",
			   keeper->session.url ? error->message : cause_of(error));
	} else {
		tell(keeper, MC_KEEPER_READY, keeper->relay.viewer_url);
		/* The trace is whole, so the report needn't wait for the daemons to go. */
		if (watch(keeper, &error) && flush(keeper, &error))
			tell(keeper, MC_KEEPER_ENDED, NULL);
		else
			tell_fault(keeper, "The recording ended early", cause_of(error));
	}
	/* Losing its daemon also frees a program that waits for room in a buffer. */
	mc_services_stop();
}

void mc_keeper_run(const struct mc_daemon_options *options, const char *home, const char *folder,
		   int socket)
{
	g_autoptr(GError) error = NULL;
	struct mc_identity identity;
	struct keeper keeper = {
		.socket = socket,
		.session = { .name = g_strdup_printf("memcaller-%d-%08x", getppid(),
						     g_random_int()),
			     .home = home,
			     .url = options->url,
			     .live = options->live,
			     .per_call = options->per_call },
	};
	char byte;

	/* Out of reach of the terminal, and of signals to the launcher's group. */
	setsid();
	mc_become_helper("mc-keeper", socket);
	umask(0077);
	if (options->live)
		mc_gate_prepare(&keeper.relay.gate);
	if (chdir(folder) != 0) {
		tell_fault(&keeper, "Can't enter the trace folder", g_strerror(errno));
	} else if (!mc_identity_assume(&identity, home, &error)) {
		tell(&keeper, MC_KEEPER_FAULT, error->message);
	} else {
		keep(&keeper, home);
		mc_identity_leave(&identity, home);
	}
	tell(&keeper, MC_KEEPER_ENDED, NULL);
	/* A temporary trace has to last until the launcher has read it. */
	while (TEMP_FAILURE_RETRY(recv(socket, &byte, 1, 0)) > 0)
		;
	mc_remove_tree(home);
	_exit(0);
}
