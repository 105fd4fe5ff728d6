/* SPDX-License-Identifier: MIT */
#include "record/session/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "record/session/session.h"
#include "record/system.h"

#define CONSUMER_POLL_US 500
#define DESCRIPTORS_PER_CPU 32
#define DESCRIPTORS_PER_PROCESS 4
#define LTTNG_STACK_BYTES ((rlim_t)2 << 20) /* the least that they give a thread */
#define HIGH_DESCRIPTOR 255
#define KEPT_LOG_SIZE 4096

struct mc_services mc_services;

static volatile sig_atomic_t group;
static volatile sig_atomic_t timed_out;
static const char *home;
static pid_t sessiond;
static int in_request;
static GString *log_text;
static char *failure;

static void on_deadline(int number G_GNUC_UNUSED)
{
	timed_out = true;
	if (group)
		kill(-group, SIGKILL);
}

static void set_environment(void)
{
	/* From LTTng 2.14, a daemon that could block while it traces itself refuses to start. */
	static const char *const others[] = { "LD_PRELOAD",
					      "LTTNG_RUNDIR",
					      "LTTNG_UST_CTL_PATH",
					      "LTTNG_UST_APP_PATH",
					      "LTTNG_UST_ALLOW_BLOCKING",
					      "LTTNG_RELAYD_HEALTH",
					      "LTTNG_RELAYD_WORKING_DIRECTORY" };

	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		g_unsetenv(others[i]);
	g_setenv("LTTNG_HOME", home, true);
	/* A consumer would wait for a silent relay daemon for ever, and the writers with it. */
	g_setenv("LTTNG_NETWORK_SOCKET_TIMEOUT", "10000", false);
	g_setenv("LC_ALL", "C", true);
	/* LTTng 2.15 prefers CTF 2, which babeltrace 2.0 can't read. Every release reads 1.8. */
	g_setenv("LTTNG_SESSIOND_DEFAULT_TRACE_FORMAT", "ctf-1.8", true);
}

static bool is_limited(int resource)
{
	return mc_limit(resource) != RLIM_INFINITY;
}

static void set_limits(unsigned int processes)
{
	/* The daemons close every possible descriptor at their start: perhaps a billion. */
	mc_set_limit(RLIMIT_NOFILE, 256 + DESCRIPTORS_PER_CPU * sysconf(_SC_NPROCESSORS_CONF) +
					    DESCRIPTORS_PER_PROCESS * processes);
	/* A soft limit is meant for the program. */
	mc_set_limit(RLIMIT_NPROC, RLIM_INFINITY);
	mc_set_limit(RLIMIT_AS, RLIM_INFINITY);
	/* Their threads would reserve 8 MiB of stack and 64 MiB of heap each. */
	if (is_limited(RLIMIT_AS)) {
		g_setenv("MALLOC_ARENA_MAX", "1", true);
		mc_set_limit(RLIMIT_STACK, MIN(mc_limit(RLIMIT_STACK), LTTNG_STACK_BYTES));
	}
}

bool mc_services_init(const char *home_folder, unsigned int processes, GError **error)
{
	const struct sigaction deadline = { .sa_handler = on_deadline };
	sigset_t alarm_only;

	home = home_folder;
	log_text = g_string_new(NULL);
	set_environment();
	set_limits(processes);
	sigaction(SIGALRM, &deadline, NULL);
	sigemptyset(&alarm_only);
	sigaddset(&alarm_only, SIGALRM);
	sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
	/* The consumer is our grandchild, and a container's init may not reap it. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	return pipe2(mc_services.log_pipe, O_CLOEXEC | O_NONBLOCK) == 0 ||
	       mc_fail(error, "can't make a pipe: %m");
}

static G_NORETURN void exec_service(const char *const *command)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	setpgid(0, group);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int number = 1; number < NSIG; number++)
		signal(number, number == SIGXFSZ ? SIG_IGN : SIG_DFL);
	mc_block_signals(false);
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(mc_services.log_pipe[1], STDERR_FILENO);
	/* Growing its descriptor table would cost a daemon with threads an RCU grace period. */
	dup2(null, HIGH_DESCRIPTOR);
	execvp(command[0], (char *const *)command);
	g_printerr("%s: %s\n", command[0], g_strerror(errno));
	_exit(EXIT_FAILURE);
}

pid_t mc_services_spawn(const char *const *command, GError **error)
{
	pid_t pid = fork();

	if (pid == 0)
		exec_service(command);
	if (pid < 0) {
		mc_fail(error, "can't start %s: %m", command[0]);
		return 0;
	}
	mc_log("started %s as process %d, in %s", command[0], pid, home);
	setpgid(pid, group);
	group = group ?: pid;
	return pid;
}

static bool has_ended(pid_t pid)
{
	char state = pid ? mc_proc_stat(pid).state : 'S';

	return state == 'Z' || state == 'X';
}

/*
 * Java and Python agents register at a TCP port, which is open to every user. The daemon does
 * without it if it is taken, so it is given one that the supervisor holds.
 */
static char *closed_agent_port(void)
{
	unsigned int port = 1;

	mc_bind_loopback(&port);
	return g_strdup_printf("--agent-tcp-port=%u", port);
}

bool mc_services_start_sessiond(GError **error)
{
	g_autofree char *no_sessions = g_build_filename(home, "sessions", NULL);
	g_autofree char *agents = closed_agent_port();
	const char *const command[] = {
		"lttng-sessiond", "--no-kernel", "--sig-parent", agents, "--load", no_sessions, NULL
	};
	sigset_t news;

	/* Left to itself, it would load the operator's saved sessions. */
	if (mkdir(no_sessions, 0700) != 0)
		return mc_fail(error, "can't write in %s: %m", home);
	sessiond = mc_services_spawn(command, error);
	if (!sessiond)
		return false;
	sigemptyset(&news);
	sigaddset(&news, SIGUSR1);
	sigaddset(&news, SIGCHLD);
	while (sigwaitinfo(&news, NULL) != SIGUSR1) {
		if (has_ended(sessiond))
			return mc_services_died("lttng-sessiond", error);
	}
	return true;
}

static const char *no_threads(void)
{
	if (is_limited(RLIMIT_AS))
		return "its daemons couldn't start a thread. Raise 'ulimit -v' or 'ulimit -u'.";
	return "its daemons couldn't start a thread. Raise 'ulimit -u', or the container's limit on "
	       "processes.";
}

static const char *limit_in_line(const char *line)
{
	bool spawning = strstr(line, "thread") || strstr(line, "fork") || strstr(line, "workqueue");

	if (strstr(line, strerror(EMFILE)))
		return "its daemons ran out of descriptors. Raise 'ulimit -n'.";
	if (strstr(line, strerror(ENOMEM)) && is_limited(RLIMIT_AS))
		return "its daemons ran out of address space. Raise 'ulimit -v'.";
	return spawning && strstr(line, strerror(EAGAIN)) ? no_threads() : NULL;
}

static char *describe_write_error(const char *line, int number)
{
	g_autofree char *buffer_files = g_build_filename(home, MC_BUFFERS_FOLDER, NULL);

	if (number == EFBIG && is_limited(RLIMIT_FSIZE))
		return g_strdup("the trace is larger than a file may be. Raise 'ulimit -f'.");
	if (strcasestr(line, "zero_file"))
		return g_strdup_printf("buffers in %s couldn't be written (%s). Make room there.",
				       access(buffer_files, F_OK) == 0 ? home : "/dev/shm",
				       strerror(number));
	return g_strdup_printf(
		"the trace couldn't be written (%s). Make room, or record elsewhere.",
		strerror(number));
}

/* A consumer that can't write drops the stream and carries on: only its log tells. */
static char *failure_in_line(const char *line)
{
	static const int write_errors[] = { ENOSPC, EDQUOT, EFBIG, EROFS, EIO };

	for (size_t i = 0; i < G_N_ELEMENTS(write_errors); i++) {
		if (strstr(line, strerror(write_errors[i])))
			return describe_write_error(line, write_errors[i]);
	}
	if (strcasestr(line, "Cleaning up relayd"))
		return g_strdup("the connection to the relay daemon was lost.");
	return NULL;
}

static void read_log(void)
{
	g_auto(GStrv) lines = NULL;
	char text[KEPT_LOG_SIZE];

	if (log_text->len > KEPT_LOG_SIZE)
		g_string_erase(log_text, 0, (gssize)log_text->len - KEPT_LOG_SIZE);
	for (ssize_t size; (size = read(mc_services.log_pipe[0], text, sizeof(text))) > 0;) {
		mc_log("the daemons said: %.*s", (int)size, text);
		g_string_append_len(log_text, text, size);
	}
	lines = g_strsplit(log_text->str, "\n", 0);
	for (char **line = lines; *line; line++) {
		mc_services.limit_met = mc_services.limit_met ?: limit_in_line(*line);
		failure = failure ?: failure_in_line(*line);
	}
}

/* The pid behind a health socket, once its thread has served a connection; or 0. */
static pid_t ask_health_socket(const struct sockaddr_un *address)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct ucred peer = { 0 };
	char byte;

	if (fd < 0)
		return 0;
	if (connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0 &&
	    shutdown(fd, SHUT_WR) == 0 && recv(fd, &byte, 1, 0) == 0)
		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	close(fd);
	return peer.pid;
}

/* The session daemon would wait for ever for a consumer that can't start its threads, or write. */
static void end_if_hopeless(void)
{
	read_log();
	if (mc_services.limit_met || (mc_services.consumer && failure))
		kill(-group, SIGKILL);
}

static void find_consumer(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	bool expected;

	g_snprintf(address.sun_path, sizeof(address.sun_path), "%s/.lttng/ustconsumerd%zu/health",
		   home, 8 * sizeof(long));
	do {
		expected = g_atomic_int_get(&in_request);
		g_usleep(CONSUMER_POLL_US);
		mc_services.consumer = ask_health_socket(&address);
		end_if_hopeless();
	} while (!mc_services.consumer && expected);
#ifdef CONSUMER_IGNORES_FIRST_SIGINT
	/*
	 * Its main thread sleeps for 100 ms while the health thread starts, which is most of a
	 * short recording. Any signal ends the sleep, and it ignores its first SIGINT by design.
	 */
	if (mc_services.consumer && expected)
		tgkill(mc_services.consumer, mc_services.consumer, SIGINT);
#endif
}

static void *watch_request(void *unused G_GNUC_UNUSED)
{
	if (!mc_services.consumer)
		find_consumer();
	for (; g_atomic_int_get(&in_request); end_if_hopeless())
		g_usleep(CONSUMER_POLL_US);
	return NULL;
}

bool mc_services_request(mc_session_request *request, const struct mc_session_options *session,
			 GError **error)
{
	GThread *watcher;
	bool done;

	g_atomic_int_set(&in_request, true);
	watcher = g_thread_try_new("mc-keeper", watch_request, NULL, NULL);
	if (!watcher && !mc_services.consumer) {
		mc_services.limit_met = no_threads();
		end_if_hopeless();
	}
	done = request(session, error);
	g_atomic_int_set(&in_request, false);
	if (watcher)
		g_thread_join(watcher);
	return done;
}

static char *describe_death(const char *name)
{
	g_autofree char *text = g_strstrip(g_strdup(log_text->str));
	const char *last_line = strrchr(text, '\n');

	/* Once it has run, what it logged last is seldom the reason. */
	if (mc_services.consumer || !*text)
		return g_strdup_printf("%s died.", name);
	return g_strdup_printf("%s died after saying: %s", name, last_line ? last_line + 1 : text);
}

bool mc_services_died(const char *name, GError **error)
{
	g_autofree char *death = NULL;

	read_log();
	death = describe_death(name);
	return mc_fail(error, "%s", death);
}

const char *mc_services_failure(void)
{
	if (failure || !log_text)
		return failure;
	read_log();
	if (!failure && timed_out)
		failure = g_strdup("LTTng's daemons stopped answering.");
	if (!failure && has_ended(sessiond))
		failure = describe_death("the session daemon (lttng-sessiond)");
	if (!failure && has_ended(mc_services.consumer))
		failure = describe_death("the consumer daemon (lttng-consumerd)");
	return failure;
}

/* Their own way out polls for half a second, and all that they hold is flushed or private. */
void mc_services_stop(void)
{
	alarm(0);
	if (group)
		kill(-group, SIGKILL);
	while (wait(NULL) > 0)
		;
	group = 0;
}
