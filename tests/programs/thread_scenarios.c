/* SPDX-License-Identifier: MIT */
/* Threads, signals and other stacks. */
#include "scenario.h"

#include <setjmp.h>
#include <sys/time.h>
#include <ucontext.h>

static volatile sig_atomic_t signals;
static sigjmp_buf escape;
static int quiet_pipe[2];

static void exits_under_threads(void)
{
	for (int i = 0; i < 3; i++)
		start_thread(allocate_for_ever);
	count(100);
	usleep(5000);
}

static void outlives_main(void)
{
	start_thread(count_in_thread);
	pthread_exit(NULL);
}

static void count_on_exit(void *unused)
{
	free(unused);
	counted();
}

static void *count_while_exiting(void *unused)
{
	static pthread_key_t key;

	if (!key)
		pthread_key_create(&key, count_on_exit);
	pthread_setspecific(key, malloc(ten));
	return count_in_thread(unused);
}

static void churns_threads(void)
{
	for (int i = 0; i < 2000; i++)
		pthread_join(start_thread(count_while_exiting), NULL);
}

static void *sleep_in_read(void *unused)
{
	char byte;

	pthread_cleanup_push(count_on_exit, NULL);
	printf("%zd\n", read(quiet_pipe[0], &byte, 1));
	pthread_cleanup_pop(0);
	return unused;
}

static void *count_until_told(void *unused)
{
	while (!signals)
		;
	count(20000);
	return unused;
}

static void cancel(void *(*body)(void *), int pause_us)
{
	pthread_t thread = start_thread(body);
	void *result;

	usleep(pause_us);
	pthread_cancel(thread);
	signals = 1;
	pthread_join(thread, &result);
	printf("cancelled: %d\n", result == PTHREAD_CANCELED);
}

/* read() must be a cancellation point, and memcpy must not become one. */
static void cancels_threads(void)
{
	check(!pipe(quiet_pipe), "pipe");
	cancel(count_until_told, 0);
	cancel(sleep_in_read, 0);
	cancel(sleep_in_read, 20000);
}

static void count_on_signal(int number)
{
	(void)number;
	counted();
	signals++;
}

static void set_alarm(void (*handler)(int), int flags, long period_us)
{
	struct itimerval timer = { { 0, period_us }, { 0, period_us } };

	if (handler)
		sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags },
			  NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
}

static void is_interrupted_in_read(void)
{
	char byte;
	ssize_t result;

	check(!pipe(quiet_pipe), "pipe");
	set_alarm(count_on_signal, 0, 5000);
	result = read(quiet_pipe[0], &byte, 1);
	printf("%zd %d\n", result, errno);
	set_alarm(NULL, 0, 0);
}

/* The loop is nearly all hooks, so that is where the signals land. */
static void is_interrupted_in_hooks(void)
{
	set_alarm(count_on_signal, SA_RESTART, 100);
	while (signals < 500) {
		void *block = malloc(ten);

		KEEP(block);
		free(block);
		counted();
	}
	set_alarm(NULL, 0, 0);
}

/* The kernel's own signal frame, and 5 KiB, above a guard page. */
static void uses_a_small_signal_stack(void)
{
	size_t page = getpagesize(), size = sysconf(_SC_MINSIGSTKSZ) + 5120;
	char *memory =
		mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	counted();
	mprotect(memory, page, PROT_NONE);
	check(!sigaltstack(&(stack_t){ .ss_sp = memory + page, .ss_size = size }, NULL), "stack");
	set_alarm(count_on_signal, SA_ONSTACK, 200);
	while (signals < 50)
		counted();
	set_alarm(NULL, 0, 0);
}

static void jump_away(int number)
{
	signals++;
	siglongjmp(escape, number);
}

static void jumps_out_of_hooks(void)
{
	static char to[10];

	if (!sigsetjmp(escape, 1))
		set_alarm(jump_away, 0, 200);
	while (signals < 1000)
		KEEP(memset(to, 0, ten));
	signal(SIGALRM, SIG_IGN);
	set_alarm(NULL, 0, 0);
	count(1000);
}

KEEP_FUNCTION static void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	counted();
	KEEP(depth);
}

/* The stacks overlap and are unmapped in turn, so what was learned on one misleads on the next. */
static void runs_coroutines(void)
{
	size_t page = getpagesize(), size = 64 * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ucontext_t back, coroutine;

	for (volatile int depth = 300; depth >= 0; depth -= 60, size -= page) {
		getcontext(&coroutine);
		coroutine.uc_stack = (stack_t){ .ss_sp = memory, .ss_size = size };
		coroutine.uc_link = &back;
		makecontext(&coroutine, (void (*)(void))descend, 1, depth);
		swapcontext(&back, &coroutine);
		munmap(memory + size - page, page);
	}
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		SCENARIO(exits_under_threads),
		SCENARIO(outlives_main),
		SCENARIO(churns_threads),
		SCENARIO(cancels_threads),
		SCENARIO(is_interrupted_in_read),
		SCENARIO(is_interrupted_in_hooks),
		SCENARIO(uses_a_small_signal_stack),
		SCENARIO(jumps_out_of_hooks),
		SCENARIO(runs_coroutines),
		{ 0 },
	};

	return run_scenario(argc, argv, scenarios);
}
