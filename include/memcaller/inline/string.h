/* SPDX-License-Identifier: MIT */
#ifndef MEMCALLER_INLINE_STRING_H
#define MEMCALLER_INLINE_STRING_H

#include <memcaller-inline.h>

/* Moves libc's own inline definitions out of the way. */
#ifdef MEMCALLER_FORTIFIED
#define memcpy memcaller_unused_memcpy
#define memmove memcaller_unused_memmove
#define mempcpy memcaller_unused_mempcpy
#define memset memcaller_unused_memset
#define explicit_bzero memcaller_unused_explicit_bzero
#define strcpy memcaller_unused_strcpy
#define stpcpy memcaller_unused_stpcpy
#define strcat memcaller_unused_strcat
#define strncpy memcaller_unused_strncpy
#define stpncpy memcaller_unused_stpncpy
#define strncat memcaller_unused_strncat
#endif
#include_next <string.h>
#ifdef MEMCALLER_FORTIFIED
#undef memcpy
#undef memmove
#undef mempcpy
#undef memset
#undef explicit_bzero
#undef strcpy
#undef stpcpy
#undef strcat
#undef strncpy
#undef stpncpy
#undef strncat
#endif

/* clang-format off */
__BEGIN_DECLS
MEMCALLER_CHECKED(void *, memcpy, (void *__to, const void *__from, size_t __n),
		  (__to, __from, __n), __glibc_objsize0(__to))
MEMCALLER_CHECKED(void *, memmove, (void *__to, const void *__from, size_t __n),
		  (__to, __from, __n), __glibc_objsize0(__to))
MEMCALLER_CHECKED(void *, memset, (void *__to, int __byte, size_t __n), (__to, __byte, __n),
		  __glibc_objsize0(__to))
MEMCALLER_CHECKED(char *, strcpy, (char *__to, const char *__from), (__to, __from),
		  __glibc_objsize(__to))
MEMCALLER_CHECKED(char *, strcat, (char *__to, const char *__from), (__to, __from),
		  __glibc_objsize(__to))
MEMCALLER_CHECKED(char *, strncpy, (char *__to, const char *__from, size_t __n),
		  (__to, __from, __n), __glibc_objsize(__to))
MEMCALLER_CHECKED(char *, strncat, (char *__to, const char *__from, size_t __n),
		  (__to, __from, __n), __glibc_objsize(__to))
#ifdef __USE_XOPEN2K8
MEMCALLER_CHECKED(char *, stpcpy, (char *__to, const char *__from), (__to, __from),
		  __glibc_objsize(__to))
MEMCALLER_CHECKED(char *, stpncpy, (char *__to, const char *__from, size_t __n),
		  (__to, __from, __n), __glibc_objsize(__to))
MEMCALLER_FUNCTION(char *, strdup, (const char *__from), (__from))
MEMCALLER_FUNCTION(char *, strndup, (const char *__from, size_t __n), (__from, __n))
#endif
#ifdef __USE_MISC
MEMCALLER_FUNCTION(void *, memccpy, (void *__to, const void *__from, int __stop, size_t __n),
		   (__to, __from, __stop, __n))
MEMCALLER_CHECKED_AS(__explicit_bzero_chk, MEMCALLER_RETURN_NOTHING, void, explicit_bzero,
		     (void *__to, size_t __n), (__to, __n), MEMCALLER_NOTHROW,
		     __glibc_objsize0(__to))
#endif
#if defined __USE_GNU || (defined __USE_MISC && __GLIBC_PREREQ(2, 39))
MEMCALLER_CHECKED(void *, mempcpy, (void *__to, const void *__from, size_t __n),
		  (__to, __from, __n), __glibc_objsize0(__to))
#endif
__END_DECLS
/* clang-format on */

#endif /* MEMCALLER_INLINE_STRING_H */
