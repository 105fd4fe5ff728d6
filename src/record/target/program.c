/* SPDX-License-Identifier: MIT */
#include "record/target/program.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/collector/collector.h"
#include "record/system.h"

#define PRELOAD_NAME "libmemcaller-preload.so"

void mc_program_init(struct mc_program *program)
{
	const struct sigaction reap = { .sa_handler = SIG_DFL }, ignore = { .sa_handler = SIG_IGN };

	*program = (struct mc_program){
		.status = MC_EXIT_OWN_FAILURE,
		.exec_socket = -1,
		.inherited_fds = mc_list_descriptors(),
	};
	sigaction(SIGCHLD, &reap, &program->inherited_sigchld);
	/* A message that nobody reads is no reason to lose the recording or the status. */
	sigaction(SIGPIPE, &ignore, &program->inherited_sigpipe);
	/* A closed stream stays closed for the program; no file of ours may take its number. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			mc_replace_with_null(fd);
	}
}

/* LD_PRELOAD has no escape for its separators, or for the "$" of $ORIGIN. */
static char *find_preload(struct mc_program *program, GError **error)
{
	g_autofree char *path = g_build_filename(mc_library_dir(), PRELOAD_NAME, NULL);
	g_autofree char *link = NULL;

	if (access(path, R_OK) != 0) {
		mc_fail(error, "memcaller isn't fully installed ('make install'): %s: %m", path);
		return NULL;
	}
	if (!strpbrk(path, " :$"))
		return g_steal_pointer(&path);
	program->link_folder = mc_make_temporary_folder(error);
	if (!program->link_folder)
		return NULL;
	link = g_build_filename(program->link_folder, "lib", NULL);
	if (symlink(mc_library_dir(), link) != 0 || chmod(program->link_folder, 0755) != 0) {
		mc_fail(error, "can't make the link %s: %m", link);
		return NULL;
	}
	return g_build_filename(link, PRELOAD_NAME, NULL);
}

static G_NORETURN void exec_when_released(int exec_socket, char **command, char **envp,
					  char *preload)
{
	const char *emulator = g_getenv("MEMCALLER_EMULATOR");
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	char go;

	if (emulator && *emulator) {
		g_strv_builder_add(words, emulator);
		g_strv_builder_add(words, preload);
	} else if (!mc_preload_is_fatal(command[0])) {
		envp = g_environ_setenv(envp, "LD_PRELOAD", preload, true);
	}
	for (char **word = command; *word; word++)
		g_strv_builder_add(words, *word);
	command = g_strv_builder_end(words);
	if (read(exec_socket, &go, 1) == 1) {
		execvpe(command[0], command, envp);
		send(exec_socket, &(int){ errno }, sizeof(int), MSG_NOSIGNAL);
	}
	_exit(MC_EXIT_OWN_FAILURE);
}

/*
 * Ours goes first, so that it sees the calls that the user's library would take. The runtime could
 * dlopen() the probes, but the tracer's threads would then start under the loader's lock, and
 * deadlock in any preload that calls dlsym() lazily.
 */
static char *list_preloads(const char *ours, bool with_probes, const char *users)
{
	g_autofree char *folder = g_path_get_dirname(ours);
	GString *list = g_string_new(ours);

	if (with_probes)
		g_string_append_printf(list, ":%s/%s", folder, MC_PROBES_LIBRARY);
	if (users && *users)
		g_string_append_printf(list, ":%s", users);
	return g_string_free(list, false);
}

bool mc_program_fork(struct mc_program *program, char **command, char **envp, bool per_call,
		     GError **error)
{
	const char *users = g_environ_getenv(envp, "LD_PRELOAD");
	g_autofree char *ours = find_preload(program, error);
	g_autofree char *preload = NULL;
	sigset_t all, inherited_mask;
	int ends[2];
	bool forked;

	if (!ours)
		return false;
	preload = list_preloads(ours, per_call, users);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return mc_fail(error, "can't start %s: %m", command[0]);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &inherited_mask);
	program->pid = fork();
	if (program->pid == 0) {
		close(ends[0]);
		sigaction(SIGCHLD, &program->inherited_sigchld, NULL);
		sigaction(SIGPIPE, &program->inherited_sigpipe, NULL);
		sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
		exec_when_released(ends[1], command, envp, preload);
	}
	close(ends[1]);
	program->exec_socket = ends[0];
	program->name = command[0];
	mc_log("process %d will run %s with LD_PRELOAD=%s", program->pid, command[0], preload);
	forked = program->pid > 0 && mc_signals_forward_to(program->pid);
	if (!forked)
		mc_fail(error, "can't start %s: %m", command[0]);
	mc_block_signals(false);
	return forked;
}

bool mc_program_release(struct mc_program *program, bool adopt, GError **error)
{
	int number = 0;

	/* The link must last for as long as any process may exec with it. */
	if ((adopt || program->link_folder) && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0)
		program->helpers = mc_list_children();
	else if (adopt)
		return mc_fail(error, "--wait-children can't adopt processes here: %m");
	if (send(program->exec_socket, "", 1, MSG_NOSIGNAL) == 1 &&
	    recv(program->exec_socket, &number, sizeof(number), 0) > 0) {
		program->status = number == ENOENT ? MC_EXIT_NOT_FOUND : MC_EXIT_CANNOT_RUN;
		if (number == ENOENT && access(program->name, F_OK) == 0)
			return mc_fail(error, "can't run %s: %s", program->name,
				       strchr(program->name, '/')
					       ? "its interpreter or loader is missing"
					       : "it isn't in PATH. Put ./ before its name.");
		return mc_fail(error, "can't run %s: %s", program->name, g_strerror(number));
	}
	close(program->exec_socket);
	program->exec_socket = -1;
	return true;
}

void mc_program_drop_descriptors(const struct mc_program *program)
{
	mc_for_each_item(int, fd, program->inherited_fds) {
		/* One that closes on exec can't have been inherited: a library of ours has it. */
		if (*fd != STDERR_FILENO && fcntl(*fd, F_GETFD) == 0)
			mc_replace_with_null(*fd);
	}
}

static bool is_helper(const struct mc_program *program, pid_t pid)
{
	mc_for_each_item(const int, helper, program->helpers)
		if (*helper == pid)
			return true;
	return false;
}

/* Returns false if it still runs. */
static bool reap_child(struct mc_program *program, pid_t pid, int *status, int options)
{
	struct rusage *sum = &program->usage, usage = { 0 };

	if (wait4(pid, status, options, &usage) == 0)
		return false;
	timeradd(&sum->ru_utime, &usage.ru_utime, &sum->ru_utime);
	timeradd(&sum->ru_stime, &usage.ru_stime, &sum->ru_stime);
	sum->ru_minflt += usage.ru_minflt;
	sum->ru_majflt += usage.ru_majflt;
	return true;
}

bool mc_program_has_orphans(struct mc_program *program)
{
	g_autoptr(GArray) children = program->helpers ? mc_list_children() : NULL;
	bool running = false;
	bool reaped = false;

	for (unsigned int i = 0; children && i < children->len; i++) {
		pid_t pid = g_array_index(children, int, i);

		if (is_helper(program, pid) || pid == program->pid)
			continue;
		if (reap_child(program, pid, NULL, WNOHANG))
			reaped = true;
		else
			running = true;
	}
	/* One that ended during the listing may have left us a child that the list missed. */
	return running || (reaped && mc_program_has_orphans(program));
}

int mc_status_of(int wait_status)
{
	return WIFSIGNALED(wait_status) ? -WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static int reap(struct mc_program *program)
{
	int status = 0;

	mc_signals_program_ended();
	reap_child(program, program->pid, &status, 0);
	mc_log("process %d ended with status %d", program->pid, mc_status_of(status));
	program->pid = 0;
	return mc_status_of(status);
}

bool mc_program_poll(struct mc_program *program)
{
	siginfo_t stopped = { 0 };
	siginfo_t ended = { 0 };

	if (!program->pid)
		return false;
	if (waitid(P_PID, program->pid, &stopped, WSTOPPED | WNOHANG) == 0 && stopped.si_pid)
		mc_signals_stop_too(stopped.si_status);
	if (waitid(P_PID, program->pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid)
		program->status = reap(program);
	return program->pid != 0;
}

void mc_program_clear(struct mc_program *program)
{
	bool never_ran = program->exec_socket >= 0;

	if (never_ran) {
		close(program->exec_socket);
		if (program->pid > 0) {
			kill(program->pid, SIGKILL);
			reap(program);
		}
	}
	if (program->link_folder && (!program->helpers || !mc_program_has_orphans(program)))
		mc_remove_tree(program->link_folder);
	g_free(program->link_folder);
	g_clear_pointer(&program->helpers, g_array_unref);
	g_clear_pointer(&program->inherited_fds, g_array_unref);
}
