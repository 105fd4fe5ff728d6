// SPDX-License-Identifier: MIT
#include "read/watch.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "read/traces/traces.h"

/* A step may take this many seconds of CPU, and more where it may have to index many packets. */
#define PATIENCE_SECONDS 5
#define PACKETS_PER_SECOND 10000

/* Where the child is, in memory that outlives it. Graphs count from 1. */
static struct position {
	uint64_t graph, step;
	bool in_graph, decoding;
	char scratch[PATH_MAX];
} unwatched, *position = &unwatched;

static struct death {
	uint64_t graph, step;
	const char *cause;
} * deaths, next_death;
static size_t death_count;

static volatile sig_atomic_t seconds_left;
static int patience;

void mc_watch_begin_graph(uint64_t packets)
{
	position->graph++;
	position->step = 0;
	position->in_graph = true;
	patience = PATIENCE_SECONDS + MIN(packets / PACKETS_PER_SECOND, INT16_MAX);
	next_death = (struct death){ 0 };
	for (size_t i = 0; i < death_count; i++) {
		if (deaths[i].graph == position->graph)
			next_death = deaths[i];
	}
}

void mc_watch_end_graph(void)
{
	position->in_graph = position->decoding = false;
}

const char *mc_watch_step(void)
{
	seconds_left = patience;
	position->decoding = true;
	return ++position->step == next_death.step ? next_death.cause : NULL;
}

void mc_watch_decoded(void)
{
	position->decoding = false;
}

char *mc_watch_scratch(void)
{
	return position->scratch;
}

static void count_second(int number)
{
	if (position->decoding && --seconds_left < 0) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

static G_NORETURN void be_child(pid_t parent, int (*work)(void *data), void *data)
{
	struct itimerval each_second = { { .tv_sec = 1 }, { .tv_sec = 1 } };
	int status;

	if (!prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() != parent)
		raise(SIGKILL);
	signal(SIGVTALRM, count_second);
	setitimer(ITIMER_VIRTUAL, &each_second, NULL);
	status = work(data);
	fflush(NULL);
	_exit(status);
}

/* NULL if the trace isn't to blame. babeltrace2's accessors abort too, in the midst of our code. */
static const char *cause_of(int number)
{
	if (position->in_graph && number == SIGABRT)
		return "a value is impossible";
	if (position->decoding && number == SIGVTALRM)
		return "babeltrace2 never finishes decoding it";
	if (position->decoding && (number == SIGSEGV || number == SIGBUS || number == SIGFPE))
		return "babeltrace2 crashes on it";
	return NULL;
}

static int run_children(int (*work)(void *data), void *data)
{
	for (pid_t parent = getpid();;) {
		struct death death;
		pid_t child;
		int status;

		*position = (struct position){ 0 };
		fflush(NULL);
		child = fork();
		if (child < 0)
			return work(data);
		if (!child)
			be_child(parent, work, data);
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
		mc_scratch_remove(position->scratch);
		if (WIFEXITED(status))
			return WEXITSTATUS(status);
		death = (struct death){ position->graph, position->step,
					cause_of(WTERMSIG(status)) };
		/* A graph that dies again, as it is torn down, is not even made the next time. */
		for (size_t i = 0; i < death_count; i++) {
			if (deaths[i].graph == death.graph && deaths[i].step == 1)
				death.cause = NULL;
			else if (deaths[i].graph == death.graph)
				death.step = 1;
		}
		if (!death.cause)
			return -WTERMSIG(status);
		deaths = g_renew(struct death, deaths, death_count + 1);
		deaths[death_count++] = death;
	}
}

int mc_watch(int (*work)(void *data), void *data)
{
	struct sigaction inherited;
	int status;

	position = mmap(NULL, sizeof(*position), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	if (position == MAP_FAILED)
		g_error("out of memory");
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inherited);
	status = run_children(work, data);
	sigaction(SIGCHLD, &inherited, NULL);
	munmap(position, sizeof(*position));
	position = &unwatched;
	death_count = 0;
	return status;
}
