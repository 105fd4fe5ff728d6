// SPDX-License-Identifier: MIT
/* The live view, of a session's URL or of a command that "memcaller record --live" runs for us. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "explain/explain.h"
#include "read/load.h"
#include "record/target/program.h"
#include "report/report.h"
#include "report/top/screen.h"

#define READ_BUDGET_MS 100
#define IDLE_MS 100
#define REFRESH_US (G_USEC_PER_SEC / 2)

static const char *const report_options[] = {
	"kind",	 "metric",   "focus",	"ignore",     "op",	    "hide",
	"blame", "no-split", "sysroot", "debug-path", "full-names", NULL,
};

static GPid recorder;
static volatile sig_atomic_t told_to_stop; /* by this signal */

static void note_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
	int saved_errno = errno;

	if (!mc_signals_pass_up(info, recorder))
		told_to_stop = number;
	errno = saved_errno;
}

static void catch_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2 };
	struct sigaction action = { .sa_sigaction = note_signal, .sa_flags = SA_SIGINFO };

	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		sigaction(numbers[i], &action, NULL);
}

static bool refresh_screen(struct mc_screen *screen, struct mc_live *live, struct mc_rates *rates,
			   const struct mc_options *options, bool ended, GError **error)
{
	struct mc_profile *profile = mc_live_profile(live, error);

	if (!profile || !mc_explain(profile, options, error))
		return false;
	if (profile->rows->len || ended) {
		mc_rates_update(rates, profile, g_get_monotonic_time(), ended);
		mc_screen_show(screen, profile, rates, ended);
	}
	return true;
}

/* Runs until the user quits. The last totals stay on the screen after the session ends. */
static enum mc_live_status follow(struct mc_screen *screen, struct mc_live *live,
				  const struct mc_options *options, GError **error)
{
	enum mc_live_status status = MC_LIVE_MORE;
	struct mc_rates rates = { 0 };
	int64_t due_us = 0;

	while (!told_to_stop && mc_screen_wait(screen, status == MC_LIVE_MORE ? 0 : IDLE_MS)) {
		int64_t started_us;

		/* With nothing to look at, the user would rather see why. */
		if (status == MC_LIVE_ENDED && !rates.rates->len)
			break;
		if (status == MC_LIVE_ENDED)
			continue;
		status = mc_live_read(live, READ_BUDGET_MS, error);
		started_us = g_get_monotonic_time();
		if (status != MC_LIVE_FAILED && (started_us >= due_us || status == MC_LIVE_ENDED)) {
			if (!refresh_screen(screen, live, &rates, options, status == MC_LIVE_ENDED,
					    error))
				status = MC_LIVE_FAILED;
			/* Analysing even a large profile takes at most a fifth of a CPU. */
			due_us = started_us +
				 MAX(REFRESH_US, 5 * (g_get_monotonic_time() - started_us));
		}
		if (status == MC_LIVE_FAILED)
			break;
	}
	mc_rates_clear(&rates);
	return status;
}

static enum mc_live_status watch(struct mc_screen *screen, const char *url,
				 const struct mc_options *options, GError **error)
{
	struct mc_live *live = mc_live_open(url, options, false, error);
	enum mc_live_status status = live ? follow(screen, live, options, error) : MC_LIVE_FAILED;

	if (live)
		mc_live_close(live);
	return status;
}

/* Streams that are redirected stay the program's. Returns the pipe that brings the URL, or -1. */
static int start_recorder(struct mc_held_output *output, char **options, char **command,
			  GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *self = g_file_read_link("/proc/self/exe", error), *url_option = NULL;
	GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
	g_auto(GStrv) argv = NULL;
	int ends[2];

	if (!self)
		return -1;
	if (!mc_held_output_start(output, isatty(STDOUT_FILENO) ? STDOUT_FILENO : STDERR_FILENO) ||
	    pipe2(ends, O_CLOEXEC)) {
		mc_fail(error, "can't start the recording: %s", g_strerror(errno));
		return -1;
	}
	fcntl(ends[1], F_SETFD, 0);
	url_option = g_strdup_printf("--url-fd=%d", ends[1]);
	g_strv_builder_add_many(builder, self, "record", "--live", url_option, NULL);
	g_strv_builder_addv(builder, (const char **)options);
	g_strv_builder_add(builder, "--");
	g_strv_builder_addv(builder, (const char **)command);
	argv = g_strv_builder_end(builder);
	if (!g_spawn_async_with_fds(
		    NULL, argv, NULL,
		    flags | (isatty(STDIN_FILENO) ? 0 : G_SPAWN_CHILD_INHERITS_STDIN), NULL, NULL,
		    &recorder, -1, isatty(STDOUT_FILENO) ? output->input : -1,
		    isatty(STDERR_FILENO) ? output->input : -1, error)) {
		close(ends[0]);
		ends[0] = -1;
	}
	close(ends[1]);
	close(output->input);
	return ends[0];
}

/* NULL if the recorder gave up first, and then it has said why. */
static char *read_url(int pipe)
{
	g_autoptr(GIOChannel) channel = g_io_channel_unix_new(pipe);
	char *url = NULL;

	g_io_channel_set_close_on_unref(channel, TRUE);
	g_io_channel_set_encoding(channel, NULL, NULL);
	g_io_channel_read_line(channel, &url, NULL, NULL, NULL);
	return url ? g_strchomp(url) : NULL;
}

/* The recorder passes the signal on to a program that still runs, and ends as that did. */
static int finish_recorder(const struct mc_held_output *output, bool stop)
{
	int status = 0;

	if (stop)
		kill(recorder, SIGTERM);
	mc_held_output_release(output);
	while (waitpid(recorder, &status, 0) < 0 && errno == EINTR)
		kill(recorder, SIGTERM);
	mc_held_output_release(output);
	if (told_to_stop == SIGINT)
		return -SIGINT;
	/* The user who quit needs no "Terminated" from the shell. */
	if (stop && !told_to_stop && mc_status_of(status) == -SIGTERM)
		return 128 + SIGTERM;
	return mc_status_of(status);
}

static int top_of_command(char **record_options, char **command, const struct mc_options *options,
			  GError **error)
{
	g_autofree char *title = g_strjoinv(" ", command), *url = NULL;
	struct mc_screen *screen = mc_screen_open(title, options, error);
	enum mc_live_status session = MC_LIVE_FAILED;
	struct mc_held_output output;
	int pipe, status;

	if (!screen)
		return MC_EXIT_OWN_FAILURE;
	pipe = start_recorder(&output, record_options, command, error);
	url = pipe < 0 ? NULL : read_url(pipe);
	if (url)
		session = watch(screen, url, options, error);
	mc_screen_close(screen);
	if (pipe < 0)
		return MC_EXIT_OWN_FAILURE;
	/* A view that failed is no reason to end the program. */
	if (*error)
		mc_complain("%s", (*error)->message);
	status = finish_recorder(&output, session == MC_LIVE_MORE || session == MC_LIVE_IDLE);
	g_clear_error(error);
	return status;
}

static int top_of_url(const char *url, const struct mc_options *options, GError **error)
{
	struct mc_screen *screen = mc_screen_open(url, options, error);
	bool watched = screen && watch(screen, url, options, error) != MC_LIVE_FAILED;

	if (screen)
		mc_screen_close(screen);
	return watched ? 0 : EXIT_ERROR;
}

/* Cuts argv at "--", and returns what follows. */
static char **split_command(int *argc, char **argv)
{
	for (int i = 1; i < *argc; i++) {
		if (!strcmp(argv[i], "--")) {
			argv[i] = NULL;
			*argc = i;
			return argv + i + 1;
		}
	}
	return NULL;
}

int mc_cmd_top(int argc, char **argv)
{
	g_autoptr(GOptionContext) context =
		g_option_context_new("{URL | [RECORD-OPTION...] -- COMMAND...}");
	g_autoptr(mc_options_t) options = mc_options_new();
	g_autoptr(GError) error = NULL;
	char **command = split_command(&argc, argv);
	int status = command ? MC_EXIT_OWN_FAILURE : EXIT_ERROR;

	g_option_context_set_summary(
		context,
		"Shows the top callers by current rate, in a command or in an LTTng live session\n"
		"(net://HOST/host/TARGET/SESSION). Keys: k kind, s sort, Enter stack, q quit.\n"
		"Of the metrics, it takes bytes, calls and time.");
	g_option_context_set_main_group(context, mc_options_group_of(options, report_options));
	g_option_context_set_ignore_unknown_options(context, command != NULL);
	if (!mc_parse_options(context, &argc, &argv))
		return status;
	argv[argc] = NULL;
	catch_signals();
	if (command ? !*command : argc != 2 || !strstr(argv[1], "://"))
		mc_fail(&error,
			"name what to watch: memcaller top -- COMMAND, or memcaller top net://HOST/host/TARGET/SESSION");
	else if (mc_report_check(options, stdout, &error))
		status = command ? top_of_command(argv + 1, command, options, &error)
				 : top_of_url(argv[1], options, &error);
	if (error)
		mc_complain("%s", error->message);
	return status;
}
