/* SPDX-License-Identifier: MIT */
/* Tells memcaller about a program's own allocator, and names what each phase is doing. */
#include <memcaller/memcaller.h>
#include <stdio.h>
#include <string.h>

static char pool[1 << 20];
static size_t pool_used;

static void *pool_take(size_t size)
{
	void *block = pool + pool_used;

	pool_used += size;
	memcaller_note_alloc(block, size);
	return block;
}

static char *keep_name(const char *name)
{
	size_t size = strlen(name) + 1;

	return memcpy(pool_take(size), name, size);
}

int main(int argc, char **argv)
{
	memcaller_scope_begin("arguments");
	for (int i = 1; i < argc && pool_used + strlen(argv[i]) < sizeof(pool); i++)
		puts(keep_name(argv[i]));
	memcaller_scope_end();
	return 0;
}
