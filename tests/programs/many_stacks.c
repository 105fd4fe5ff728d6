// SPDX-License-Identifier: MIT
/* many_stacks LEVELS [SIZE]: one copy from each of 2^LEVELS stacks, through mutual recursion. */
#include <stdlib.h>
#include <string.h>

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
	return 0;
}
