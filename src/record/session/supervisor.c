/* SPDX-License-Identifier: MIT */
#include "record/session/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "record/session/daemon.h"
#include "record/system.h"

#define MAX_TRACED_PROCESSES 8192
#define CHECK_PERIOD_MS 1000
#define TRACE_REMOVED "the trace was removed while it was being written."

struct supervisor {
	int socket;
	struct mc_session_options session;
	struct mc_identity identity;
	struct mc_relay relay;
	bool started;
	bool calls_abandoned;
};

static const struct mc_supervisor_message ended = { .type = MC_SUPERVISOR_ENDED };

static void tell(const struct supervisor *supervisor, const struct mc_supervisor_message *message)
{
	send(supervisor->socket, message, sizeof(*message), MSG_NOSIGNAL);
}

static void warn(const struct supervisor *supervisor, const char *id, const char *effect,
		 const char *cause)
{
	struct mc_supervisor_message message = { .type = MC_SUPERVISOR_WARNING };

	g_strlcpy(message.id, id, sizeof(message.id));
	g_snprintf(message.text, sizeof(message.text), "%s%s", effect, cause);
	mc_log("%s", message.text);
	tell(supervisor, &message);
}

static bool start(struct supervisor *supervisor, const char *home, GError **error)
{
	const struct mc_identity *identity = &supervisor->identity;

	mc_log("the daemons run as uid %u", geteuid());
	if (!mc_wait_pages_allocate(error) ||
	    !mc_services_init(home, supervisor->session.per_call ? MAX_TRACED_PROCESSES : 1, error))
		return false;
	alarm(MC_LONG_DEADLINE_S);
	if (supervisor->session.live) {
		if (!mc_relay_start(&supervisor->relay, supervisor->session.name,
				    identity->borrowed_folders ? identity->alias
							       : supervisor->relay.user,
				    error))
			return false;
		supervisor->session.url = supervisor->relay.url;
	}
	return mc_services_start_sessiond(error) &&
	       mc_services_request(mc_session_start, &supervisor->session, error);
}

/*
 * A writer gives up on an event only after it has waited for room for seconds, and would wait as
 * long for each later one. So the first loss switches the channel off, to let the program run.
 */
static bool check_losses(struct supervisor *supervisor, GError **error)
{
	struct mc_session_losses losses;

	if (!mc_session_losses(&losses, error))
		return false;
	if (losses.totals)
		return mc_fail(error, "its events weren't being written out in time.");
	if (losses.calls && !supervisor->calls_abandoned) {
		supervisor->calls_abandoned = true;
		mc_session_abandon_calls();
		warn(supervisor, "calls-abandoned", "Later calls weren't recorded: ",
		     "LTTng's buffers stayed full, as they do when the disk or the network "
		     "stalls. Totals (no --calls) need far less of either.");
	}
	return true;
}

/* The daemons go on writing to files that have lost their names, and notice nothing. */
static bool check_trace_is_there(const struct supervisor *supervisor, GError **error)
{
	pid_t writer = supervisor->session.live ? supervisor->relay.pid : mc_services.consumer;
	g_autofree char *folder = getcwd(NULL, 0);

	return (folder ? !mc_has_removed_file(writer, folder) : errno != ENOENT) ||
	       mc_fail(error, TRACE_REMOVED);
}

/* Returns true when the launcher asks for the end or is gone, and false on a failure. */
static bool watch(struct supervisor *supervisor, GError **error)
{
	for (;;) {
		struct pollfd sources[] = {
			{ .fd = supervisor->socket, .events = POLLIN },
			{ .fd = mc_services.log_pipe[0], .events = POLLIN },
		};
		int ready;

		alarm(0);
		ready = poll(sources, G_N_ELEMENTS(sources), CHECK_PERIOD_MS);
		if (mc_services_failure())
			return false;
		if ((ready == 0 || sources[0].revents) && !check_trace_is_there(supervisor, error))
			return false;
		if (sources[0].revents)
			return true;
		alarm(MC_SHORT_DEADLINE_S);
		if (ready == 0 && !check_losses(supervisor, error))
			return false;
	}
}

static bool flush(struct supervisor *supervisor, GError **error)
{
	alarm(MC_LONG_DEADLINE_S);
	if (!mc_services_request(mc_session_finish, &supervisor->session, error) ||
	    mc_services_failure())
		return false;
	if (supervisor->session.live)
		mc_relay_wait_for_viewer(supervisor->relay.viewer_url, false);
	return true;
}

/* What was done to the daemons, or what they said, explains more than the request that failed. */
static char *cause_of(const struct supervisor *supervisor, const GError *error)
{
	g_autofree char *sockets = g_build_filename(supervisor->session.home, ".lttng", NULL);
	const char *failure = mc_services_failure();

	if (access(sockets, F_OK) != 0 && errno == ENOENT)
		return g_strdup_printf("memcaller's temporary folder %s was removed.",
				       supervisor->session.home);
	if (!check_trace_is_there(supervisor, NULL))
		return g_strdup(TRACE_REMOVED);
	if (mc_services.limit_met)
		return g_strdup(mc_services.limit_met);
	/* When a relay daemon is out of reach from the start, the request says that best. */
	if (error && (!failure || (supervisor->session.url && !supervisor->started)))
		return g_strdup(error->message);
	return g_strdup(failure);
}

static void supervise(struct supervisor *supervisor, const char *home)
{
	struct mc_supervisor_message ready = { .type = MC_SUPERVISOR_READY };
	g_autoptr(GError) error = NULL;

	supervisor->started = start(supervisor, home, &error);
	g_strlcpy(ready.text, supervisor->relay.viewer_url ?: "", sizeof(ready.text));
	if (supervisor->started)
		tell(supervisor, &ready);
	if (supervisor->started && watch(supervisor, &error) && flush(supervisor, &error)) {
		/* The trace is whole, so the report needn't wait for the daemons to go. */
		tell(supervisor, &ended);
	} else {
		g_autofree char *cause = cause_of(supervisor, error);

		if (supervisor->started)
			warn(supervisor, "ended-early", "The recording ended early: ", cause);
		else
			warn(supervisor, "not-started", MC_START_FAILED ": ", cause);
	}
	/* Losing its daemon also frees a program that waits for room in a buffer. */
	mc_services_stop();
}

void mc_supervisor_run(const struct mc_daemon_options *options, const char *home, int folder_fd,
		       int socket)
{
	g_autoptr(GError) error = NULL;
	struct supervisor supervisor = { .socket = socket, .session = options->session };
	int not_entered = fchdir(folder_fd) != 0 ? errno : 0;
	char byte;

	supervisor.session.name = g_strdup_printf("memcaller-%d-%08x", getppid(), g_random_int());
	supervisor.session.home = home;
	/* Out of reach of the terminal, and of signals to the launcher's group. */
	setsid();
	mc_become_helper("mc-keeper", socket);
	umask(0077);
	/* systemd-tmpfiles spares a folder that is locked, however old it is. */
	flock(open(home, O_RDONLY | O_CLOEXEC), LOCK_SH | LOCK_NB);
	if (not_entered) {
		warn(&supervisor, "not-started",
		     "Can't enter the trace folder: ", g_strerror(not_entered));
	} else if ((options->session.per_call && !mc_users_sessions_check(&error)) ||
		   (options->session.live && !mc_relay_prepare(&supervisor.relay, &error)) ||
		   !mc_identity_assume(&supervisor.identity, home, &error)) {
		warn(&supervisor, "not-started", "", error->message);
	} else {
		supervise(&supervisor, home);
		mc_identity_leave(&supervisor.identity, home);
	}
	tell(&supervisor, &ended);
	/* A temporary trace has to last until the launcher has read it. */
	while (TEMP_FAILURE_RETRY(recv(socket, &byte, 1, 0)) > 0)
		;
	mc_remove_tree(home);
	_exit(0);
}
