// SPDX-License-Identifier: MIT
/* heap_peaks MODE: holds known amounts, in one process or in several. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mode.h"

#define LARGE (100 << 20)

static void *volatile held;

static void *hold_a_little(void *unused)
{
	held = malloc(10000);
	return unused;
}

/* No thread holds enough to tell the others of it. */
static void in_threads(void)
{
	pthread_t thread;

	for (int i = 0; i < 3; i++) {
		pthread_create(&thread, NULL, hold_a_little, NULL);
		pthread_join(thread, NULL);
	}
}

int main(int argc, char **argv)
{
	if (MODE_IS("threads")) {
		in_threads();
		return 0;
	}
	held = malloc(LARGE);
	if (MODE_IS("killed"))
		raise(SIGKILL);
	if (MODE_IS("exec"))
		execl(argv[0], argv[0], "exit", NULL);
	if (MODE_IS("at-once") && fork() == 0)
		held = malloc(LARGE);
	wait(NULL);
	return 0;
}
