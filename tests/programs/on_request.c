/* SPDX-License-Identifier: MIT */
/* Copies as each letter on standard input asks, and echoes the letter when it is done. */
#include <stdio.h>
#include <string.h>

static char from[8 << 20], to[8 << 20];
static void *(*volatile copy)(void *, const void *, size_t) = memcpy;

#define COPIER(name, times, size)                        \
	static __attribute__((noinline)) void name(void) \
	{                                                \
		for (int i = 0; i < (times); i++)        \
			copy(to, from, size);            \
		__asm__ volatile("" ::: "memory");       \
	}

COPIER(copy_a, 1000, 100)
COPIER(copy_b, 1000, 200)
COPIER(copy_large, 1, sizeof(to))
COPIER(copy_flood, 300000, 8)

int main(void)
{
	for (int letter; (letter = getchar()) != EOF;) {
		if (letter == 'a')
			copy_a();
		else if (letter == 'b')
			copy_b();
		else if (letter == 'L')
			copy_large();
		else if (letter == 'F')
			copy_flood();
		printf("%c\n", letter);
		fflush(stdout);
	}
	return 0;
}
