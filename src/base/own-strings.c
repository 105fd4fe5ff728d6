/* SPDX-License-Identifier: MIT */
#include "base/bytes.h"

void *mc_own_memcpy(void *to, const void *from, size_t size)
{
	mc_copy_bytes(to, from, size);
	return to;
}

void *mc_own_memset(void *memory, int byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile char *)memory)[i] = byte;
	return memory;
}
