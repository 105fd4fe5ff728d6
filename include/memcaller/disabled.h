/* SPDX-License-Identifier: MIT */
/* What <memcaller/memcaller.h> gives with -DMEMCALLER_DISABLE: plain calls that need no library. */
#ifndef MEMCALLER_DISABLED_H
#define MEMCALLER_DISABLED_H

#include <stddef.h>

#ifndef MEMCALLER_PLAIN
#define MEMCALLER_PLAIN static __inline__ __attribute__((__unused__))
#endif

#define MEMCALLER_NOTHING(name, parameters, arguments)   \
	MEMCALLER_PLAIN void memcaller_##name parameters \
	{                                                \
		arguments;                               \
	}

#define MEMCALLER_ORIGINAL(type, name, parameters, arguments)      \
	MEMCALLER_PLAIN type memcaller_##name##_notrace parameters \
	{                                                          \
		return __builtin_##name arguments;                 \
	}

/* clang-format off */
MEMCALLER_NOTHING(scope_begin, (const char *name), (void)name)
MEMCALLER_NOTHING(scope_end, (void), (void)0)
MEMCALLER_NOTHING(note_alloc, (const void *block, size_t size), ((void)block, (void)size))
MEMCALLER_NOTHING(note_free, (const void *block), (void)block)
MEMCALLER_NOTHING(note_copy, (size_t size), (void)size)
MEMCALLER_NOTHING(free_notrace, (void *block), __builtin_free(block))

MEMCALLER_ORIGINAL(void *, memcpy, (void *to, const void *from, size_t size), (to, from, size))
MEMCALLER_ORIGINAL(void *, memmove, (void *to, const void *from, size_t size), (to, from, size))
MEMCALLER_ORIGINAL(void *, mempcpy, (void *to, const void *from, size_t size), (to, from, size))
MEMCALLER_ORIGINAL(void *, memset, (void *to, int byte, size_t size), (to, byte, size))
MEMCALLER_ORIGINAL(char *, strcpy, (char *to, const char *from), (to, from))
MEMCALLER_ORIGINAL(char *, strncpy, (char *to, const char *from, size_t size), (to, from, size))
MEMCALLER_ORIGINAL(char *, strcat, (char *to, const char *from), (to, from))
MEMCALLER_ORIGINAL(char *, strncat, (char *to, const char *from, size_t size), (to, from, size))
MEMCALLER_ORIGINAL(void *, malloc, (size_t size), (size))
MEMCALLER_ORIGINAL(void *, calloc, (size_t count, size_t size), (count, size))
MEMCALLER_ORIGINAL(void *, realloc, (void *block, size_t size), (block, size))
/* clang-format on */

#endif /* MEMCALLER_DISABLED_H */
