// SPDX-License-Identifier: MIT
/*
 * many_stacks LEVELS [SIZE [MORE]]: one copy from each of 2^LEVELS stacks, through mutual
 * recursion. With MORE, it then makes that many from main, and prints its peak memory in KiB.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "keep.h"

static char source[4096], target[4096];
static size_t size = 100;

static void descend(int levels);

KEEP_FUNCTION static void go_left(int levels)
{
	descend(levels);
	KEEP(levels);
}

KEEP_FUNCTION static void go_right(int levels)
{
	descend(levels);
	KEEP(levels);
}

KEEP_FUNCTION static void descend(int levels)
{
	if (levels) {
		go_left(levels - 1);
		go_right(levels - 1);
	} else {
		KEEP(memcpy(target, source, size));
	}
	KEEP(source);
}

int main(int argc, char **argv)
{
	if (argc > 2)
		size = strtoul(argv[2], NULL, 10) % sizeof(source);
	descend(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1);
	if (argc > 3) {
		struct rusage usage;

		for (long more = strtol(argv[3], NULL, 10); more > 0; more--)
			KEEP(memcpy(target, source, size));
		getrusage(RUSAGE_SELF, &usage);
		printf("%ld\n", usage.ru_maxrss);
	}
	return 0;
}
