/* SPDX-License-Identifier: MIT */
/* Calls whose sizes repeat with a period that divides any round sampling interval. */
#include <stdlib.h>
#include <string.h>

#include "keep.h"

static char to[1 << 20], from[1 << 20];

#define COPIER(name)                                \
	KEEP_FUNCTION static void name(size_t size) \
	{                                           \
		KEEP(memcpy(to, from, size));       \
	}
COPIER(copy_small)
COPIER(copy_rest)
COPIER(copy_large)

KEEP_FUNCTION static void keep_block(void)
{
	KEEP(malloc(200)); /* NOLINT(clang-analyzer-unix.Malloc): the test expects it live */
}

KEEP_FUNCTION static void drop_block(void)
{
	void *block = malloc(1000);

	KEEP(block);
	free(block);
	KEEP(0);
}

int main(void)
{
	for (int i = 0; i < 200000; i++) {
		copy_small(63);
		copy_rest(959);
		keep_block();
		drop_block();
	}
	for (int i = 0; i < 20; i++)
		copy_large(sizeof(to));
	return 0;
}
