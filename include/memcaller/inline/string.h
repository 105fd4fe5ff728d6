/* SPDX-License-Identifier: MIT */
#ifndef MEMCALLER_INLINE_STRING_H
#define MEMCALLER_INLINE_STRING_H

#include <memcaller-inline.h>

/* A program that has renamed one of these functions has its own. */
#if !defined MEMCALLER_OVERLAYS || defined memcpy || defined memmove || defined mempcpy ||         \
	defined memset || defined strcpy || defined stpcpy || defined strcat || defined strncpy || \
	defined strncat
#include_next <string.h>

#elif defined MEMCALLER_FORTIFIED
#define __builtin___memcpy_chk(to, from, n, room) \
	MEMCALLER_EITHER(COPY, n, __memcpy_chk, to, from, n, room)
#define __builtin___memmove_chk(to, from, n, room) \
	MEMCALLER_MOVE(to, from, n, room,          \
		       MEMCALLER_EITHER(COPY, n, __memmove_chk, to, from, n, room))
#define __builtin___mempcpy_chk(to, from, n, room) \
	MEMCALLER_EITHER(COPY, n, __mempcpy_chk, to, from, n, room)
#define __builtin___memset_chk(to, byte, n, room) \
	MEMCALLER_EITHER(FILL, n, __memset_chk, to, byte, n, room)
#define __builtin___strcpy_chk(to, from, room) \
	MEMCALLER_EITHER(COPY, MEMCALLER_TEXT(from), __strcpy_chk, to, from, room)
#define __builtin___stpcpy_chk(to, from, room) \
	MEMCALLER_EITHER(COPY, MEMCALLER_TEXT(from), __stpcpy_chk, to, from, room)
#define __builtin___strcat_chk(to, from, room) \
	MEMCALLER_EITHER(COPY, MEMCALLER_TEXT(from), __strcat_chk, to, from, room)
#define __builtin___strncpy_chk(to, from, n, room) \
	MEMCALLER_EITHER(COPY, n, __strncpy_chk, to, from, n, room)
#define __builtin___strncat_chk(to, from, n, room) \
	MEMCALLER_EITHER(COPY, n, __strncat_chk, to, from, n, room)
#include_next <string.h>
#undef __builtin___memcpy_chk
#undef __builtin___memmove_chk
#undef __builtin___mempcpy_chk
#undef __builtin___memset_chk
#undef __builtin___strcpy_chk
#undef __builtin___stpcpy_chk
#undef __builtin___strcat_chk
#undef __builtin___strncpy_chk
#undef __builtin___strncat_chk

#else
/* clang-format off */
MEMCALLER_DEFINE_3(COPY, void *, memcpy, const void *)
MEMCALLER_DEFINE(void *, memmove, (void *__to, const void *__from, MEMCALLER_SIZE __n),
		 (__to, __from, __n), (void *__to; const void *__from; MEMCALLER_SIZE __n;),
		 return MEMCALLER_MOVE(__to, __from, __n, -1, MEMCALLER_OTHER_MOVE(__to, __from, __n)))
MEMCALLER_DEFINE_3(FILL, void *, memset, int)
MEMCALLER_DEFINE_3(COPY, char *, strncpy, const char *)
MEMCALLER_DEFINE_3(COPY, char *, strncat, const char *)
MEMCALLER_DEFINE_2(strcpy)
MEMCALLER_DEFINE_2(strcat)
#ifdef __USE_XOPEN2K8
MEMCALLER_DEFINE_2(stpcpy)
#endif
#ifdef __USE_GNU
MEMCALLER_DEFINE_3(COPY, void *, mempcpy, const void *)
#endif
/* clang-format on */

#ifdef MEMCALLER_HIDES_LIBC
#define memcpy memcaller_unused_memcpy
#define memmove memcaller_unused_memmove
#define memset memcaller_unused_memset
#define strncpy memcaller_unused_strncpy
#define strncat memcaller_unused_strncat
#define strcpy memcaller_unused_strcpy
#define strcat memcaller_unused_strcat
#define stpcpy memcaller_unused_stpcpy
#ifdef __USE_GNU
#define mempcpy memcaller_unused_mempcpy
#endif
#endif
#include_next <string.h>
#undef memcpy
#undef memmove
#undef memset
#undef strncpy
#undef strncat
#undef strcpy
#undef strcat
#undef stpcpy
#undef mempcpy
#endif

#endif /* MEMCALLER_INLINE_STRING_H */
