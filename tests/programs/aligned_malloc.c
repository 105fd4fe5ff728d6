/* SPDX-License-Identifier: MIT */
/* A library whose malloc is built on another function that is wrapped. */
#include <malloc.h>

void *malloc(size_t size)
{
	return memalign(64, size);
}
