/* SPDX-License-Identifier: MIT */
/* A user's own preload, whose calloc and read are built on the functions behind it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "keep.h"

KEEP_FUNCTION static void *allocate(size_t size)
{
	void *block = malloc(size);

	KEEP(block);
	return block;
}

void *calloc(size_t count, size_t size)
{
	void *block = allocate(count * size);

	return block ? memset(block, 0, count * size) : NULL;
}

ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t result = ((__typeof__(read) *)dlsym(RTLD_NEXT, "read"))(fd, buffer, size);

	KEEP(result);
	return result;
}

__attribute__((destructor)) static void say_so(void)
{
	KEEP(write(STDOUT_FILENO, "layered\n", 8));
}
