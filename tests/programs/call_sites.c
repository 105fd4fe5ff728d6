/* SPDX-License-Identifier: MIT */
/* Calls that an optimiser would expand, merge or turn into jumps. It is both C and C++. */
#ifdef __cplusplus
#include <cstdlib>
#include <cstring>
#include <string>
using std::malloc;
using std::memcpy;
using std::memmove;
#else
#include <stdlib.h>
#include <string.h>
#endif
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

#include "keep.h"

static char to[64], from[64];
static void *volatile block;

/* A member with a traced function's name must survive the headers. */
static const struct {
	void (*free)(void *);
} operations = { free };

KEEP_FUNCTION static void either_copy(int which, size_t size)
{
	if (which)			/* NOLINT(bugprone-branch-clone) */
		memcpy(to, from, size); /* @first */
	else
		memcpy(to, from, size); /* @second */
}

KEEP_FUNCTION static void *either_allocation(int which)
{
	if (which)
		return malloc(10);
	return malloc(20);
}

int main(void)
{
	memcpy(to, from, 8); /* @word */
	KEEP(to);
	memcpy(to, from, 16); /* @fixed */
	KEEP(to);
	memmove(to, to + 1, 48); /* @moved */
	KEEP(to);
	either_copy(1, 30);
	either_copy(0, 40);
	for (int which = 0; which < 2; which++) {
		block = either_allocation(which);
		operations.free(block);
	}
	return 0;
}
