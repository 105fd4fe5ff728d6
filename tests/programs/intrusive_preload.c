// SPDX-License-Identifier: MIT
/* A preload that announces itself, fakes the user id, and looks up open() on each call. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((constructor)) static void announce(void)
{
	dprintf(STDOUT_FILENO, "loaded into %s\n", program_invocation_short_name);
}

uid_t getuid(void)
{
	return 4242;
}

uid_t geteuid(void)
{
	return 4242;
}

int open(const char *path, int flags, int mode)
{
	return ((__typeof__(open) *)dlsym(RTLD_NEXT, "open"))(path, flags, mode);
}
