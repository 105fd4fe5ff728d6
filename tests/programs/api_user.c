/* SPDX-License-Identifier: MIT */
/* Uses each part of <memcaller/memcaller.h>. */
#include <memcaller/memcaller.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "keep.h"

static char to[64], from[64] = "text";

KEEP_FUNCTION static void copy(size_t size)
{
	KEEP(memcpy(to, from, size));
}

KEEP_FUNCTION static void scoped(void)
{
	char name[16];

	for (int i = 0; i < 2; i++) {
		snprintf(name, sizeof(name), "request %d", i);
		memcaller_scope_begin(name);
		copy(1 + i);
		memcaller_scope_begin("parse");
		copy(10);
		memcaller_scope_end();
		copy(1 + i);
		memcaller_scope_end();
	}
	memcaller_scope_end();
	copy(50);
	KEEP(0);
}

/* Its first block has the address of the malloc block that it lies in. */
KEEP_FUNCTION static void pooled(void)
{
	char *pool = malloc(1000);

	for (size_t i = 0; i < 5; i++)
		memcaller_note_alloc(pool + 3 * i, 3);
	memcaller_note_alloc(NULL, 3);
	memcaller_note_free(pool);
	memcaller_note_free(pool + 3);
	memcaller_note_copy(77);
	KEEP(pool); /* NOLINT(clang-analyzer-unix.Malloc): the test expects it live */
}

KEEP_FUNCTION static int untraced(void)
{
	char *block = memcaller_realloc_notrace(memcaller_malloc_notrace(10), 100);
	int differs;

	memcaller_memset_notrace(block, 0, 100);
	memcaller_memcpy_notrace(block, "ab", 2);
	memcaller_memmove_notrace(block + 1, block, 2);
	memcaller_strcpy_notrace(memcaller_mempcpy_notrace(block + 3, "c", 1), "d");
	memcaller_strncpy_notrace(block + 5, "ef", 1);
	memcaller_strncat_notrace(memcaller_strcat_notrace(block, "g"), "hi", 1);
	differs = strcmp(block, "aabcdegh");
	memcaller_free_notrace(block);
	memcaller_free_notrace(memcaller_calloc_notrace(2, 2));
	return differs;
}

int main(void)
{
	scoped();
	pooled();
	return untraced() != 0;
}
