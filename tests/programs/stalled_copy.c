// SPDX-License-Identifier: MIT
/* One copy is kept off the CPU for 0.4 s, as it might be by a busy machine. */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "keep.h"

static volatile size_t size = 65536;
static char from[65536], *to;

static void stall(int signal)
{
	(void)signal;
	usleep(400000);
	mprotect(to, size, PROT_READ | PROT_WRITE);
}

int main(void)
{
	struct sigaction action = { .sa_handler = stall };

	to = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (to == MAP_FAILED || sigaction(SIGSEGV, &action, NULL))
		return 2;
	KEEP(memcpy(to, from, size));
	return 0;
}
