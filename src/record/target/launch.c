/* SPDX-License-Identifier: MIT */
#include "record/target/launch.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "record/session/daemon.h"
#include "record/system.h"
#include "record/target/program.h"

/* LTTng-UST gives up on its daemon after 3 s, which a loaded machine can exceed. */
#define REGISTER_TIMEOUT_MS "10000"

/* An event must fit in a sub-buffer, which in an operator's session may be one page. */
#define MOST_COMMAND_BYTES 3072

struct launch {
	const struct mc_launch_options *options;
	struct mc_program program;
	struct mc_trace_folder folder;
	struct mc_daemon *daemon; /* NULL when the sessions are the operator's */
	struct mc_recorder *recorder;
	char *command_line;
	bool began_emitting;
	GError *emit_error;
};

static char *describe_command(char **command)
{
	GString *line = g_string_new(NULL);

	for (char **word = command; *word; word++) {
		bool plain = **word && !strpbrk(*word, " \t\n\"'\\$`|&;<>()*?[]{}#~");
		g_autofree char *shown = plain ? g_strdup(*word) : g_shell_quote(*word);

		g_string_append_printf(line, "%s%s", word == command ? "" : " ", shown);
	}
	if (line->len > MOST_COMMAND_BYTES) {
		const char *end = g_utf8_find_prev_char(line->str, line->str + MOST_COMMAND_BYTES);

		g_string_append(g_string_truncate(line, end ? end - line->str : 0), " ...");
	}
	return g_string_free(line, false);
}

static bool start_daemon(struct launch *launch, GError **error)
{
	const struct mc_launch_options *options = launch->options;
	struct mc_daemon_options wanted = {
		.session.url = options->url,
		.session.live = options->destination == MC_TO_LIVE_VIEWER,
		.session.per_call = options->collector.per_call,
		.group = options->collector.shm_group,
	};

	if (options->destination == MC_TO_OPERATOR) {
		/* The program runs all the same, and the error comes at its end. */
		mc_wait_pages_allocate(&launch->emit_error);
		return true;
	}
	if (options->destination == MC_TO_FOLDER || options->output) {
		if (!mc_trace_folder_claim(&launch->folder, options->output, options->command[0],
					   error))
			return false;
		wanted.folder = launch->folder.path;
	}
	launch->daemon = mc_daemon_start(&wanted, error);
	if (!launch->daemon)
		return false;
	if (options->destination == MC_TO_TEMPORARY_FOLDER && !wanted.folder &&
	    !mc_trace_folder_adopt(&launch->folder, launch->daemon->folder, error))
		return false;
	/* Totals keep in the shared memory, so don't wait for a daemon that can hardly fail. */
	if (!wanted.session.per_call && !wanted.session.url && !wanted.session.live)
		return true;
	if (!mc_daemon_wait_ready(launch->daemon, error))
		return false;
	if (wanted.session.live && options->url_fd >= 0) {
		dprintf(options->url_fd, "%s\n", launch->daemon->live_url);
		if (options->url_fd > STDERR_FILENO)
			close(options->url_fd);
		mc_relay_wait_for_viewer(launch->daemon->live_url, true);
	}
	return true;
}

/* Points a process's LTTng-UST at the private daemon. */
static char **tracer_environ(const struct launch *launch, char **envp)
{
	envp = g_environ_setenv(envp, "LTTNG_HOME", launch->daemon->home, true);
	envp = g_environ_setenv(envp, "LTTNG_UST_ALLOW_BLOCKING", "1", true);
	envp = g_environ_setenv(envp, "LTTNG_UST_REGISTER_TIMEOUT", REGISTER_TIMEOUT_MS, true);
	return g_environ_unsetenv(envp, "LTTNG_UST_APP_PATH");
}

static bool start_program(struct launch *launch, GError **error)
{
	const struct mc_launch_options *options = launch->options;
	struct mc_collector_options settings = options->collector;
	g_autofree char *path = g_find_program_in_path(options->command[0]);
	g_auto(GStrv) envp = NULL;

	launch->command_line = describe_command(options->command);
	settings.command = launch->command_line;
	settings.trace_dir = launch->daemon && !options->url ? launch->daemon->folder : NULL;
	settings.library_dir = mc_library_dir();
	settings.private_session = launch->daemon && options->destination != MC_TO_LIVE_VIEWER;
	launch->recorder = mc_recorder_create(&settings, error);
	if (!launch->recorder)
		return false;
	envp = mc_recorder_environ(launch->recorder, mc_users_preload_restore(g_get_environ()));
	if (launch->daemon && settings.per_call)
		envp = tracer_environ(launch, envp);
	return mc_program_fork(&launch->program, options->command, envp, settings.per_call,
			       error) &&
	       mc_recorder_watch(launch->recorder, launch->program.pid, path ?: options->command[0],
				 error) &&
	       mc_program_release(&launch->program, options->wait_children, error);
}

static void emit_once_ready(struct launch *launch)
{
	if (launch->began_emitting || launch->emit_error ||
	    (launch->daemon && launch->daemon->state != MC_DAEMON_READY))
		return;
	launch->began_emitting = true;
	mc_log("emitting into %s", launch->daemon ? launch->daemon->folder : "the user's sessions");
	if (launch->daemon) {
		/* LTTng-UST reads its settings from our environment. We have no threads yet. */
		environ = g_environ_setenv(tracer_environ(launch, g_get_environ()),
					   "LTTNG_UST_WITHOUT_BADDR_STATEDUMP", "1", true);
	}
	mc_collector_start(mc_recorder_collector(launch->recorder), &launch->emit_error);
}

static bool is_over(struct launch *launch)
{
	bool running = mc_program_poll(&launch->program);
	bool orphans = mc_program_has_orphans(&launch->program);

	if (!running)
		mc_recorder_reaped(launch->recorder, launch->program.status,
				   &launch->program.usage);
	return !running &&
	       (!orphans || !launch->options->wait_children || mc_signals_interrupted());
}

static void follow_program(struct launch *launch)
{
	for (;;) {
		bool has_daemon = launch->daemon && launch->daemon->state != MC_DAEMON_ENDED;
		struct pollfd sources[] = {
			{ .fd = mc_signals_fd(), .events = POLLIN },
			{ .fd = has_daemon ? launch->daemon->socket : -1, .events = POLLIN },
			{ .fd = mc_recorder_fd(launch->recorder), .events = POLLIN },
		};
		eventfd_t signals;

		emit_once_ready(launch);
		poll(sources, G_N_ELEMENTS(sources), mc_recorder_step(launch->recorder));
		if (sources[1].revents)
			mc_daemon_read(launch->daemon);
		if (eventfd_read(sources[0].fd, &signals) == 0 && is_over(launch))
			return;
	}
}

/* Fails if nothing at all could be recorded. */
static bool finish(struct launch *launch, GError **error)
{
	bool had_session = !launch->daemon || mc_daemon_wait_ready(launch->daemon, error);
	bool has_trace = true;

	emit_once_ready(launch);
	mc_recorder_finish(launch->recorder);
	if (launch->daemon)
		mc_daemon_finish(launch->daemon);
	if (launch->daemon && launch->folder.claimed)
		has_trace = mc_trace_folder_finish(&launch->folder, &launch->daemon->warnings);
	/* "top" sends SIGTERM as it quits, which mustn't replace an ended program's status. */
	if (launch->options->destination != MC_TO_LIVE_VIEWER)
		mc_signals_restore();
	if (!had_session)
		return false;
	if (!launch->emit_error)
		return has_trace || mc_daemon_explain(launch->daemon, error);
	g_propagate_error(error, g_steal_pointer(&launch->emit_error));
	return false;
}

static int record(struct launch *launch, mc_trace_handler handler, void *data, GError **error)
{
	struct mc_warnings *warnings = &mc_recorder_collector(launch->recorder)->warnings;

	if (!launch->options->keep_descriptors)
		mc_program_drop_descriptors(&launch->program);
	follow_program(launch);
	if (!finish(launch, error))
		return MC_EXIT_OWN_FAILURE;
	if (launch->daemon)
		mc_warnings_merge(warnings, &launch->daemon->warnings);
	for (unsigned int i = 0; !handler && i < warnings->count; i++) {
		if (warnings->items[i].lossy)
			mc_complain("%s", warnings->items[i].text);
	}
	if (launch->options->destination == MC_TO_FOLDER && !launch->options->output)
		mc_complain("wrote the trace %s", launch->folder.path);
	if (handler && !handler(launch->folder.path, warnings, data))
		return MC_EXIT_OWN_FAILURE;
	return launch->program.status;
}

int mc_launch(const struct mc_launch_options *options, mc_trace_handler handler, void *data)
{
	struct launch launch = { .options = options };
	g_autoptr(GError) error = NULL;
	bool started;
	int status;

	mc_program_init(&launch.program);
	started = start_daemon(&launch, &error) && start_program(&launch, &error);
	status = started ? record(&launch, handler, data, &error) : launch.program.status;
	mc_program_clear(&launch.program);
	if (error)
		mc_complain("%s", error->message);
	g_clear_pointer(&launch.recorder, mc_recorder_destroy);
	g_clear_pointer(&launch.daemon, mc_daemon_close);
	if (!started)
		mc_trace_folder_discard(&launch.folder);
	mc_trace_folder_clear(&launch.folder);
	g_clear_error(&launch.emit_error);
	g_free(launch.command_line);
	/* A shell stops its script at Ctrl-C only if the command died of it. */
	return mc_signals_interrupted() == SIGINT ? -SIGINT : status;
}
