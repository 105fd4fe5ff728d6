// SPDX-License-Identifier: MIT
/*
 * stack_crowd SEED STEPS [kill]: each step copies and allocates from one of 2^LEVELS stacks, a few
 * of which are hot, and frees an earlier block. test_many_stacks.py has the same arithmetic.
 */
#include <alloca.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "keep.h"

#define LEVELS 13
#define KEPT 1000

static char source[1 << 15], target[1 << 15];
static void *blocks[KEPT];
static uint32_t state;

static uint32_t draw(uint32_t bound)
{
	state = state * 1664525 + 1013904223;
	return (state >> 8) % bound;
}

KEEP_FUNCTION static void leaf(void)
{
	size_t size = draw(1U << draw(16));
	void **block = &blocks[draw(KEPT)];

	KEEP(memcpy(target, source, size));
	free(*block);
	*block = malloc(size);
}

static void one(uint32_t path, int levels);

KEEP_FUNCTION static void zero(uint32_t path, int levels)
{
	if (levels)
		(path & 1 ? one : zero)(path >> 1, levels - 1);
	else
		leaf();
	KEEP(levels);
}

/* Its frame needs a frame pointer, and its size varies. */
KEEP_FUNCTION static void one(uint32_t path, int levels)
{
	KEEP(alloca(16 + (size_t)draw(2) * 16));
	if (levels)
		(path & 1 ? one : zero)(path >> 1, levels - 1);
	else
		leaf();
	KEEP(levels);
}

int main(int argc, char **argv)
{
	long steps = strtol(argv[2], NULL, 10);

	state = strtoul(argv[1], NULL, 10);
	for (long step = 0; step < steps; step++)
		zero(step > steps / 2 && draw(2) ? step % 20 * 401 : draw(1 << LEVELS), LEVELS);
	return argc > 3 ? raise(SIGKILL) : 0;
}
