// SPDX-License-Identifier: MIT
/*
 * growing_array [MODE]: an array grown by realloc, an element at a time.
 *
 * It also grows from "two_callers", or as one of "many". The remedy is "doubling".
 * In the other modes realloc is called as often, but no buffer keeps growing.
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

KEEP_FUNCTION static void *resize(void *block, size_t size)
{
	block = realloc(block, size);
	KEEP(block);
	return block;
}

/* Each call has a stack of its own. */
KEEP_FUNCTION static void collect_pairs(void)
{
	void *block = NULL;

	for (size_t i = 1; i <= ELEMENTS / 2; i++) {
		block = resize(block, 16 * i);
		block = resize(block, 16 * i + 8);
	}
	free(block);
}

KEEP_FUNCTION static void collect_many(void)
{
	void *blocks[100] = { NULL };

	for (size_t i = 0; i < ELEMENTS; i++)
		blocks[i % 100] = resize(blocks[i % 100], 1 + i);
	for (size_t i = 0; i < 100; i++)
		free(blocks[i]);
}

KEEP_FUNCTION static void refit(int argc, char **argv)
{
	void *block = NULL;

	for (size_t i = 1; i <= ELEMENTS; i++) {
		if (MODE_IS("same"))
			block = resize(block, i % 2 ? 20000 : 40000);
		else if (MODE_IS("random"))
			block = resize(block, 1 + random() % 200000);
		else if (MODE_IS("shrinking"))
			block = resize(block, 10 * (ELEMENTS + 1 - i));
		else if (MODE_IS("fresh"))
			free(resize(NULL, 10 * i));
		else if (MODE_IS("twice"))
			free(resize(resize(resize(NULL, 2 * i), 2 * i + 1), 2 * i + 2));
	}
	free(block);
}

int main(int argc, char **argv)
{
	if (argc == 1)
		collect(ELEMENTS, false);
	else if (MODE_IS("two_callers"))
		collect_pairs();
	else if (MODE_IS("many"))
		collect_many();
	else if (MODE_IS("doubling"))
		for (int i = 0; i < 500; i++)
			collect(ELEMENTS, true);
	else
		refit(argc, argv);
	return 0;
}
