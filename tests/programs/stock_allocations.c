// SPDX-License-Identifier: MIT
/* One caller for each function that LTTng's own libc wrapper records. */
#include <stdint.h>
#include <stdlib.h>

#include "keep.h"

static void *volatile kept[10];
static volatile size_t too_much = SIZE_MAX / 2;

static KEEP_FUNCTION void keeps_blocks(void)
{
	for (int i = 0; i < 10; i++)
		kept[i] = malloc(100); /* @kept */
}

static KEEP_FUNCTION void zeroes_and_grows(void)
{
	void *block = calloc(3, 20), *grown;

	KEEP(block);
	grown = realloc(block, 900);
	KEEP(grown);
	free(grown ? grown : block);
}

static KEEP_FUNCTION void aligns(void)
{
	void *block = NULL;

	KEEP(posix_memalign(&block, 64, 256));
	free(block);
}

static KEEP_FUNCTION void asks_too_much(void)
{
	void *block = malloc(too_much);

	KEEP(block);
	free(block);
}

int main(void)
{
	keeps_blocks();
	for (int i = 0; i < 10; i++)
		zeroes_and_grows();
	aligns();
	asks_too_much();
	return 0;
}
