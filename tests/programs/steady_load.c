// SPDX-License-Identifier: MIT
/* steady_load FILE: one burst of copies, then a steady load until FILE exists. Exits with 7. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "keep.h"

static char from[1 << 20], to[1 << 20];

KEEP_FUNCTION static void warm_up(size_t size)
{
	for (int i = 0; i < 2000; i++)
		KEEP(memcpy(to, from, size));
}

KEEP_FUNCTION static void move_large(size_t size)
{
	KEEP(memcpy(to, from, size));
}

KEEP_FUNCTION static void move_small(size_t size)
{
	for (int i = 0; i < 100; i++)
		KEEP(memcpy(to, from, size));
}

KEEP_FUNCTION static void borrow(void)
{
	void *block = malloc(1000);

	KEEP(block);
	free(block);
}

KEEP_FUNCTION static void serve(const char *file)
{
	while (access(file, F_OK)) {
		move_large(100000);
		move_small(16);
		borrow();
		usleep(20000);
	}
}

int main(int argc, char **argv)
{
	puts("open for business");
	fflush(stdout);
	warm_up(sizeof(to));
	serve(argv[argc - 1]);
	return 7;
}
