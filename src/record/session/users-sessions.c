/* SPDX-License-Identifier: MIT */
/*
 * LTTng-UST joins the system's daemon and one other. With --calls that other is ours, so the
 * program's own events can't reach a session of the user's own daemon.
 */
#include "record/session/session.h"

#include <lttng/lttng.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/system.h"

/* As long as LTTng-UST itself waits for a daemon. */
#define ANSWER_DEADLINE_S 3

static bool channel_wants_others(struct lttng_handle *handle, const char *channel)
{
	struct lttng_event *events = NULL;
	int count = lttng_list_events(handle, channel, &events);
	bool wants = false;

	for (int i = 0; i < count; i++)
		wants |= events[i].enabled && !g_str_has_prefix(events[i].name, "memcaller:");
	free(events);
	return wants;
}

static bool session_wants_others(const char *session)
{
	struct lttng_domain domain = { .type = LTTNG_DOMAIN_UST };
	struct lttng_handle *handle = lttng_create_handle(session, &domain);
	struct lttng_channel *channels = NULL;
	int count = lttng_list_channels(handle, &channels);
	bool wants = false;

	for (int i = 0; i < count; i++)
		wants |= channels[i].enabled && channel_wants_others(handle, channels[i].name);
	free(channels);
	lttng_destroy_handle(handle);
	return wants;
}

/* In a child, since a request to a daemon that is stopped never returns. */
static G_NORETURN void look(void)
{
	struct lttng_session *sessions = NULL;
	int count;

	mc_block_signals(false);
	signal(SIGALRM, SIG_DFL);
	alarm(ANSWER_DEADLINE_S);
	lttng_set_tracing_group(":");
	count = lttng_list_sessions(&sessions);
	for (int i = 0; i < count; i++) {
		if (sessions[i].enabled && session_wants_others(sessions[i].name))
			_exit(EXIT_FAILURE);
	}
	_exit(EXIT_SUCCESS);
}

bool mc_users_sessions_check(GError **error)
{
	int status = 0;
	pid_t child;

	/* Root's daemon is the system's, unless this variable names another. */
	if (getuid() == 0 && !g_getenv("LTTNG_UST_APP_PATH"))
		return true;
	child = fork();
	if (child == 0)
		look();
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child ||
	    !WIFEXITED(status) || WEXITSTATUS(status) == EXIT_SUCCESS)
		return true;
	return mc_fail(
		error,
		"An LTTng session of yours is recording, and with --calls the program's own events "
		"couldn't reach it. Record there with 'memcaller exec --calls', or leave out "
		"--calls, or run 'lttng stop' first.");
}
