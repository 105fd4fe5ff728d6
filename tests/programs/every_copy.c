/* SPDX-License-Identifier: MIT */
/* Calls each copy and fill once, from a function with_NAME, and checks what it did. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "keep.h"

static char to[64], source[64] = "0123456789";
static wchar_t wide_to[64], wide_source[64] = L"0123456789";

/* The compiler knows the destination's size, and nothing of the rest. */
#define WITH(name, call, holds)                                                                \
	KEEP_FUNCTION static void with_##name(const char *from, const wchar_t *wide, size_t n) \
	{                                                                                      \
		KEEP(from);                                                                    \
		KEEP(wide);                                                                    \
		KEEP(n);                                                                       \
		call;                                                                          \
		KEEP(to);                                                                      \
		assert(holds);                                                                 \
	}

static void *result;

#define COPIED(count) (!memcmp(to, source, count) && to[count] == '.')
#define WIDE_COPIED(count) (!wmemcmp(wide_to, wide_source, count) && wide_to[count] == L'.')

/* clang-format off */
#define FUNCTIONS(F) \
	F(memcpy, result = memcpy(to, from, n), result == to && COPIED(7)) \
	F(memmove, result = memmove(to, from, n), result == to && COPIED(7)) \
	F(mempcpy, result = mempcpy(to, from, n), result == to + 7 && COPIED(7)) \
	F(bcopy, bcopy(from, to, n), COPIED(7)) \
	F(memccpy, result = memccpy(to, from, '3', n), result == to + 4 && COPIED(4)) \
	F(strcpy, result = strcpy(to, from), result == to && COPIED(11)) \
	F(stpcpy, result = stpcpy(to, from), result == to + 10 && COPIED(11)) \
	F(strncpy, result = strncpy(to, from, 2 * n), result == to && COPIED(14)) \
	F(stpncpy, result = stpncpy(to, from, n), result == to + 7 && COPIED(7)) \
	F(strcat, result = strcat(to, from), result == to && COPIED(11)) \
	F(strncat, result = strncat(to, from, n), result == to && strlen(to) == 7) \
	F(strdup, result = strdup(from), !strcmp((char *)result, source)) \
	F(strndup, result = strndup(from, n), !strcmp((char *)result, "0123456")) \
	F(wmemcpy, result = wmemcpy(wide_to, wide, n), result == wide_to && WIDE_COPIED(7)) \
	F(wmemmove, result = wmemmove(wide_to, wide, n), result == wide_to && WIDE_COPIED(7)) \
	F(wmempcpy, result = wmempcpy(wide_to, wide, n), result == wide_to + 7 && WIDE_COPIED(7)) \
	F(wcscpy, result = wcscpy(wide_to, wide), result == wide_to && WIDE_COPIED(11)) \
	F(wcpcpy, result = wcpcpy(wide_to, wide), result == wide_to + 10 && WIDE_COPIED(11)) \
	F(wcsncpy, result = wcsncpy(wide_to, wide, n), result == wide_to && WIDE_COPIED(7)) \
	F(wcpncpy, result = wcpncpy(wide_to, wide, n), result == wide_to + 7 && WIDE_COPIED(7)) \
	F(wcscat, result = wcscat(wide_to, wide), result == wide_to && WIDE_COPIED(11)) \
	F(wcsncat, result = wcsncat(wide_to, wide, n), result == wide_to && wcslen(wide_to) == 7) \
	F(wcsdup, result = wcsdup(wide), !wcscmp((wchar_t *)result, wide_source)) \
	F(memset, result = memset(to, 'x', n), result == to && to[6] == 'x' && to[7] == '.') \
	F(bzero, bzero(to, n), !to[6] && to[7] == '.') \
	F(explicit_bzero, explicit_bzero(to, n), !to[6] && to[7] == '.') \
	F(wmemset, result = wmemset(wide_to, L'x', n), wide_to[6] == L'x' && wide_to[7] == L'.')
/* clang-format on */

/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.*): they are what is being tested */
FUNCTIONS(WITH)

KEEP_FUNCTION static void reset(void)
{
	for (int i = 0; i < 64; i++) {
		((volatile char *)to)[i] = i ? '.' : 0;
		((volatile wchar_t *)wide_to)[i] = i ? L'.' : 0;
	}
}

#define RUN(name, call, holds) \
	reset();               \
	with_##name(source, wide_source, 7);

/* With an argument, it overflows the destination, which _FORTIFY_SOURCE must still catch. */
int main(int argc, char **argv)
{
	FUNCTIONS(RUN)
	if (argc > 1)
		KEEP(memcpy(to, argv[1], strlen(argv[1])));
	return 0;
}
