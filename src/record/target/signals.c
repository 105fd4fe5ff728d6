/* SPDX-License-Identifier: MIT */
/*
 * The program shares our process group, so it gets the terminal's signals, and any sent to the
 * group, by itself. Only those sent to us alone must be passed on: a second SIGINT or SIGTERM
 * means "now" to many servers. siginfo doesn't tell the two apart, so a witness process sits in
 * the group with every signal blocked, and we ask it whether it got the same one. The kernel
 * signals a group's newest members first, so the witness always has it before we do.
 *
 * Signals are passed on from their handler, which runs even while the collector is busy.
 */
#include "record/target/program.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/system.h"

#define ANSWER_TIMEOUT_MS 2000
#define STOPPED_POLL_MS 100
#define WATCH_PROGRAM (-1)
#define STOP_WATCHING 0

static volatile sig_atomic_t program;
static volatile sig_atomic_t interrupted;
static struct sigaction inherited[NSIG];
static pid_t witness;
static int witness_socket = -1;
static int wake_fd = -1;

/* Answers a signal's number with its sender, or -1. Wakes the launcher if the program runs on. */
static G_NORETURN void run_witness(int socket, pid_t launcher)
{
	struct pollfd request = { .fd = socket, .events = POLLIN };
	int number = STOP_WATCHING;

	mc_become_helper("mc-witness", socket);
	for (;;) {
		siginfo_t info;
		sigset_t one;
		pid_t sender;

		if (poll(&request, 1, number == WATCH_PROGRAM ? STOPPED_POLL_MS : -1) <= 0) {
			if (number == WATCH_PROGRAM && mc_proc_stat(program).state != 'T')
				kill(launcher, SIGCONT);
			continue;
		}
		if (recv(socket, &number, sizeof(number), 0) <= 0)
			_exit(0);
		if (number <= 0)
			continue;
		sigemptyset(&one);
		sigaddset(&one, number);
		sender = sigtimedwait(&one, &info, &(struct timespec){ 0 }) > 0 ? info.si_pid : -1;
		send(socket, &sender, sizeof(sender), MSG_NOSIGNAL);
	}
}

static bool tell_witness(int number)
{
	return send(witness_socket, &number, sizeof(number), MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

static bool whole_group_got(const siginfo_t *info)
{
	struct pollfd answer = { .fd = witness_socket, .events = POLLIN };
	pid_t sender;

	while (recv(witness_socket, &sender, sizeof(sender), MSG_DONTWAIT) > 0)
		; /* an answer that came too late */
	return tell_witness(info->si_signo) && poll(&answer, 1, ANSWER_TIMEOUT_MS) > 0 &&
	       recv(witness_socket, &sender, sizeof(sender), 0) > 0 && sender == info->si_pid;
}

static bool is_own_crash(const siginfo_t *info)
{
	switch (info->si_signo) {
	case SIGSEGV:
	case SIGBUS:
	case SIGILL:
	case SIGFPE:
	case SIGTRAP:
	case SIGSYS:
	case SIGABRT:
		return info->si_code > 0 || info->si_pid == getpid();
	default:
		return false;
	}
}

static bool was_sent_by(const siginfo_t *info, pid_t pid)
{
	return pid > 0 && info->si_code <= 0 && info->si_pid == pid;
}

static void send_on(const siginfo_t *info, pid_t pid)
{
	if (info->si_code == SI_QUEUE)
		sigqueue(pid, info->si_signo, info->si_value);
	else
		kill(pid, info->si_signo);
}

bool mc_signals_pass_up(const siginfo_t *info, pid_t child)
{
	pid_t parent = getppid(); /* 0 if it is outside our pid namespace */

	if (was_sent_by(info, child) && parent)
		send_on(info, parent);
	return was_sent_by(info, child);
}

static void forward(const siginfo_t *info)
{
	/* Our own SIGPIPE or SIGXFSZ, or the witness waking us. */
	if (was_sent_by(info, getpid()) || was_sent_by(info, witness))
		return;
	if (whole_group_got(info) && (was_sent_by(info, program) || getpgid(program) == getpgrp()))
		return;
	if (!mc_signals_pass_up(info, program))
		send_on(info, program);
}

static void on_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
	bool asks_to_end =
		number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
	int saved_errno = errno;

	if (is_own_crash(info)) {
		signal(number, SIG_DFL);
		raise(number);
	} else if (program && number != SIGCHLD) {
		forward(info);
	} else if (asks_to_end && inherited[number].sa_handler != SIG_IGN) {
		interrupted = number;
	}
	eventfd_write(wake_fd, 1);
	errno = saved_errno;
}

bool mc_signals_forward_to(pid_t child)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	pid_t launcher = getpid();
	int ends[2];

	program = child;
	wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (wake_fd < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return false;
	witness = fork();
	if (witness == 0)
		run_witness(ends[1], launcher);
	close(ends[1]);
	witness_socket = ends[0];
	if (witness < 0)
		return false;
	sigfillset(&action.sa_mask);
	for (int number = 1; number < NSIG; number++)
		sigaction(number, &action, &inherited[number]);
	return true;
}

int mc_signals_fd(void)
{
	return wake_fd;
}

void mc_signals_stop_too(int number)
{
	const struct sigaction stop = { .sa_handler = SIG_DFL };
	struct sigaction ours;
	bool replaced = sigaction(number, &stop, &ours) == 0;

	tell_witness(WATCH_PROGRAM);
	raise(number);
	tell_witness(STOP_WATCHING);
	if (replaced)
		sigaction(number, &ours, NULL);
}

void mc_signals_program_ended(void)
{
	program = 0;
	/* With a handler, a message from the background would be retried for ever. */
	sigaction(SIGTTOU, &inherited[SIGTTOU], NULL);
	sigaction(SIGTSTP, &inherited[SIGTSTP], NULL);
	if (witness > 0) {
		kill(witness, SIGKILL);
		waitpid(witness, NULL, 0);
		close(witness_socket);
		witness = 0;
	}
}

int mc_signals_interrupted(void)
{
	return interrupted;
}

void mc_signals_restore(void)
{
	for (int number = 1; number < NSIG; number++) {
		if (number != SIGCHLD)
			sigaction(number, &inherited[number], NULL);
	}
}

void mc_signals_die_by(int number)
{
	sigset_t one;

	fflush(NULL);
	/* Ours would overwrite the program's. No RLIMIT_CORE stops one that goes to a pipe. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&one);
	sigaddset(&one, number);
	sigprocmask(SIG_UNBLOCK, &one, NULL);
	raise(number);
	/* The first process of a pid namespace can't signal itself. */
	_exit(128 + number);
}
