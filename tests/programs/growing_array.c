// SPDX-License-Identifier: MIT
/*
 * growing_array [doubling|same]: arrays grown by realloc, an element at a time. "doubling" grows
 * them geometrically; "same" resizes one block as often, between two large sizes.
 */
#include <stdbool.h>
#include <stdlib.h>

#include "keep.h"
#include "mode.h"

#define ELEMENTS 20000

KEEP_FUNCTION static void collect(int count, bool doubling)
{
	long *elements = NULL;

	for (int used = 0, room = 0; used < count; used++) {
		if (used == room) {
			room += doubling && room ? room : 1;
			elements = realloc(elements, room * sizeof(*elements)); /* @grow */
		}
		elements[used] = used;
	}
	KEEP(elements);
	free(elements);
}

KEEP_FUNCTION static void refit(void)
{
	void *block = NULL;

	for (int i = 0; i < ELEMENTS; i++)
		block = realloc(block, i % 2 ? 20000 : 40000);
	free(block);
}

int main(int argc, char **argv)
{
	if (MODE_IS("same"))
		refit();
	else if (MODE_IS("doubling"))
		for (int i = 0; i < 500; i++)
			collect(ELEMENTS, true);
	else
		collect(ELEMENTS, false);
	return 0;
}
