/* SPDX-License-Identifier: MIT */
#include "record/session/daemon.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/session/supervisor.h"
#include "record/system.h"

#define SUPERVISOR_CHECK_MS 250

static bool check_installed(const char *program, GError **error)
{
	g_autofree char *path = g_find_program_in_path(program);

	return path ||
	       mc_fail(error, "%s isn't in PATH. On Debian: apt-get install lttng-tools", program);
}

static bool check_needs(const struct mc_daemon_options *options, GError **error)
{
	if (access("/dev/shm", W_OK) != 0)
		return mc_fail(error, "LTTng needs a writable /dev/shm, such as a tmpfs: %m");
	return check_installed("lttng-sessiond", error) &&
	       (!options->session.live || check_installed("lttng-relayd", error));
}

static bool make_home(struct mc_daemon *daemon, const struct mc_daemon_options *options,
		      GError **error)
{
	g_autofree char *sockets = NULL;

	daemon->home = mc_make_temporary_folder(error);
	if (!daemon->home)
		return false;
	daemon->folder = options->folder ? g_strdup(options->folder)
					 : g_build_filename(daemon->home, "trace", NULL);
	sockets = g_build_filename(daemon->home, ".lttng", NULL);
	if ((!options->folder && mkdir(daemon->folder, 0700) != 0) || mkdir(sockets, 0700) != 0)
		return mc_fail(error, "can't write in %s: %m", daemon->home);
	if (options->session.per_call && options->group != (gid_t)-1 &&
	    (chown(daemon->home, -1, options->group) != 0 || chmod(daemon->home, 0710) != 0 ||
	     chown(sockets, -1, options->group) != 0 || chmod(sockets, 0710) != 0))
		return mc_fail(error,
			       "with --calls, --allow-group needs a group that you are in: %m");
	return true;
}

static bool start_supervisor(struct mc_daemon *daemon, const struct mc_daemon_options *options,
			     GError **error)
{
	g_autoptr(GError) no_room = NULL;
	int ends[2], folder;

	/* As after any other failure of the daemons, the program can still run. */
	if (!mc_wait_pages_allocate(&no_room)) {
		mc_warn(&daemon->warnings, "not-started", true, MC_START_FAILED ": %s",
			no_room->message);
		daemon->state = MC_DAEMON_ENDED;
		return true;
	}
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return mc_fail(error, "can't start the session daemon: %m");
	daemon->socket = ends[0];
	/* Opened here, since the program may move it before the supervisor runs. */
	folder = open(daemon->folder, O_PATH | O_CLOEXEC);
	daemon->supervisor = folder < 0 ? -1 : fork();
	if (daemon->supervisor == 0)
		mc_supervisor_run(options, daemon->home, folder, ends[1]);
	if (daemon->supervisor < 0)
		mc_fail(error, "can't start the session daemon: %m");
	if (folder >= 0)
		close(folder);
	close(ends[1]);
	return daemon->supervisor > 0;
}

struct mc_daemon *mc_daemon_start(const struct mc_daemon_options *options, GError **error)
{
	struct mc_daemon *daemon = g_new0(struct mc_daemon, 1);

	daemon->socket = -1;
	if (check_needs(options, error) && make_home(daemon, options, error) &&
	    start_supervisor(daemon, options, error))
		return daemon;
	mc_daemon_close(daemon);
	return NULL;
}

/*
 * A supervisor that was stopped is continued. One that stays stopped, as under a debugger, or that
 * outlasts its own deadlines is killed, and the daemons die with it.
 */
static bool wait_for_supervisor(const struct mc_daemon *daemon)
{
	struct pollfd source = { .fd = daemon->socket, .events = POLLIN };
	int stopped_ms = 0;

	for (int waited_ms = 0; stopped_ms < MC_SHORT_DEADLINE_S * 1000 &&
				waited_ms < (MC_LONG_DEADLINE_S + MC_SHORT_DEADLINE_S) * 1000;
	     waited_ms += SUPERVISOR_CHECK_MS) {
		if (TEMP_FAILURE_RETRY(poll(&source, 1, SUPERVISOR_CHECK_MS)) != 0)
			return true;
		if (g_ascii_toupper(mc_proc_stat(daemon->supervisor).state) == 'T') {
			kill(daemon->supervisor, SIGCONT);
			stopped_ms += SUPERVISOR_CHECK_MS;
		}
	}
	kill(daemon->supervisor, SIGKILL);
	return false;
}

static void lose_supervisor(struct mc_daemon *daemon, const char *how)
{
	mc_warn(&daemon->warnings, "ended-early", true,
		"The process that kept memcaller's session daemon %s, so the recording ended early.",
		how);
	daemon->state = MC_DAEMON_ENDED;
}

void mc_daemon_read(struct mc_daemon *daemon)
{
	struct mc_supervisor_message message;

	if (!wait_for_supervisor(daemon)) {
		lose_supervisor(daemon, "stopped answering");
		daemon->supervisor = 0;
	} else if (TEMP_FAILURE_RETRY(recv(daemon->socket, &message, sizeof(message), 0)) <= 0) {
		lose_supervisor(daemon, "was killed");
	} else if (message.type == MC_SUPERVISOR_READY) {
		daemon->live_url = g_strdup(message.text);
		daemon->state = MC_DAEMON_READY;
		daemon->was_ready = true;
	} else if (message.type == MC_SUPERVISOR_WARNING) {
		mc_warn(&daemon->warnings, message.id, true, "%s",
			g_strdelimit(message.text, "\n", ' '));
	} else {
		daemon->state = MC_DAEMON_ENDED;
	}
}

bool mc_daemon_explain(const struct mc_daemon *daemon, GError **error)
{
	if (!daemon->warnings.count)
		return mc_fail(error, "The folder holds no trace, though LTTng reported no error.");
	return mc_fail(error, "%s", daemon->warnings.items[0].text);
}

bool mc_daemon_wait_ready(struct mc_daemon *daemon, GError **error)
{
	while (daemon->state == MC_DAEMON_STARTING)
		mc_daemon_read(daemon);
	return daemon->was_ready || mc_daemon_explain(daemon, error);
}

void mc_daemon_finish(struct mc_daemon *daemon)
{
	send(daemon->socket, "", 1, MSG_NOSIGNAL);
	while (daemon->state != MC_DAEMON_ENDED)
		mc_daemon_read(daemon);
}

/* Its end of the socket closes as it exits. */
static void reap_supervisor(const struct mc_daemon *daemon)
{
	char byte;

	shutdown(daemon->socket, SHUT_WR);
	while (wait_for_supervisor(daemon)) {
		if (TEMP_FAILURE_RETRY(recv(daemon->socket, &byte, 1, 0)) <= 0) {
			TEMP_FAILURE_RETRY(waitpid(daemon->supervisor, NULL, 0));
			return;
		}
	}
}

void mc_daemon_close(struct mc_daemon *daemon)
{
	if (daemon->supervisor > 0)
		reap_supervisor(daemon);
	if (daemon->socket >= 0)
		close(daemon->socket);
	if (daemon->home)
		mc_remove_tree(daemon->home);
	mc_warnings_clear(&daemon->warnings);
	g_free(daemon->live_url);
	g_free(daemon->folder);
	g_free(daemon->home);
	g_free(daemon);
}
