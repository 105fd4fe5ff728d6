/* SPDX-License-Identifier: MIT */
/* A malloc and a memcpy that are linked into a program, where no preload can come before them. */
#include <stdlib.h>
#include <string.h>

#include "keep.h"

#define ALIGNMENT 16

static _Alignas(ALIGNMENT) char pool[1 << 24];
static size_t used;

void *malloc(size_t size)
{
	char *block = pool + used;

	if (size >= sizeof(pool) - used)
		return NULL;
	used += (size / ALIGNMENT + 1) * ALIGNMENT;
	return block;
}

void *calloc(size_t count, size_t size)
{
	return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
	void *block = malloc(size);

	return block && old ? memmove(block, old, size) : block;
}

void free(void *block)
{
	KEEP(block);
}

void *memcpy(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile char *)to)[i] = ((const char *)from)[i];
	return to;
}
