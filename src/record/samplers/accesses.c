/* SPDX-License-Identifier: MIT */
/* Runs perf mem record beside the program. It knows each CPU's counters. */
#include "record/samplers/samplers.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/error.h"

#define START_TIMEOUT_MS 30000

struct mc_accesses {
	GPid perf;
	int control;  /* a socket for perf's commands and its answers */
	int messages; /* a file in memory, for its standard error */
};

/* perf must outlast the program's Ctrl-C, but not us. */
static void prepare_child(void *unused G_GNUC_UNUSED)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGINT);
}

static bool spawn_perf(struct mc_accesses *accesses, pid_t pid, const char *folder, int control)
{
	g_autofree char *target = g_strdup_printf("--pid=%d", pid);
	g_autofree char *output = g_strdup_printf("--output=%s/memcaller-accesses.data", folder);
	const char *argv[] = { "perf",
			       "mem",
			       "record",
			       "--",
			       "--clockid=mono",
			       "--delay=-1",
			       "--control=fd:3,3",
			       "--no-buildid-cache",
			       target,
			       output,
			       NULL };

	return g_spawn_async_with_pipes_and_fds(
		NULL, argv, NULL,
		G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
		prepare_child, NULL, -1, -1, accesses->messages, &control, (int[]){ 3 }, 1,
		&accesses->perf, NULL, NULL, NULL, NULL);
}

static bool enable(const struct mc_accesses *accesses)
{
	static const char command[] = "enable\n";
	struct pollfd answer = { .fd = accesses->control, .events = POLLIN };
	char ack[8];

	return send(accesses->control, command, strlen(command), MSG_NOSIGNAL) > 0 &&
	       TEMP_FAILURE_RETRY(poll(&answer, 1, START_TIMEOUT_MS)) == 1 &&
	       read(accesses->control, ack, sizeof(ack)) > 0;
}

static bool end_perf(const struct mc_accesses *accesses)
{
	int status = 0;

	if (waitpid(accesses->perf, &status, WNOHANG) == 0) {
		kill(accesses->perf, SIGINT);
		TEMP_FAILURE_RETRY(waitpid(accesses->perf, &status, 0));
	}
	return !status || (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
}

bool mc_accesses_stop(struct mc_accesses *accesses, GError **error)
{
	bool fine = accesses->perf && end_perf(accesses);
	char said[400] = "";

	if (!fine && pread(accesses->messages, said, sizeof(said) - 1, 0) > 0)
		mc_fail(error, "perf mem record failed: %s",
			g_strstrip(g_strdelimit(said, "\n", ' ')));
	else if (!fine)
		mc_fail(error, "perf mem record failed: no message");
	close(accesses->control);
	close(accesses->messages);
	g_free(accesses);
	return fine;
}

struct mc_accesses *mc_accesses_start(pid_t pid, const char *folder, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autofree char *obstacle = NULL;
	struct mc_accesses *accesses;
	bool spawned;
	int ends[2];

	if (!folder) {
		mc_fail(error,
			"accesses need a trace folder for perf's file: use run, or record with -o");
		return NULL;
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
		mc_fail(error, "can't make a socket for perf: %m");
		return NULL;
	}
	accesses = g_new0(struct mc_accesses, 1);
	accesses->control = ends[0];
	accesses->messages = memfd_create("perf-messages", MFD_CLOEXEC);
	spawned = spawn_perf(accesses, pid, folder, ends[1]);
	close(ends[1]);
	if (spawned && enable(accesses))
		return accesses;
	mc_accesses_stop(accesses, &failure);
	/* perf has the last word on what the hardware can do, but seldom says why not. */
	obstacle = mc_perf_obstacle(MEMCALLER_KIND_ACCESS);
	mc_fail(error, "can't record accesses: %s",
		obstacle
			?: failure ? failure->message
				   : "perf didn't start: it must be 5.10 or later");
	return NULL;
}
