/* SPDX-License-Identifier: MIT */
#ifndef MEMCALLER_INLINE_WCHAR_H
#define MEMCALLER_INLINE_WCHAR_H

#include <memcaller-inline.h>

/* Moves libc's own inline definitions out of the way. */
#ifdef MEMCALLER_FORTIFIED
#define wmemcpy memcaller_unused_wmemcpy
#define wmemmove memcaller_unused_wmemmove
#define wmempcpy memcaller_unused_wmempcpy
#define wmemset memcaller_unused_wmemset
#define wcscpy memcaller_unused_wcscpy
#define wcpcpy memcaller_unused_wcpcpy
#define wcscat memcaller_unused_wcscat
#define wcsncpy memcaller_unused_wcsncpy
#define wcpncpy memcaller_unused_wcpncpy
#define wcsncat memcaller_unused_wcsncat
#endif
#include_next <wchar.h>
#ifdef MEMCALLER_FORTIFIED
#undef wmemcpy
#undef wmemmove
#undef wmempcpy
#undef wmemset
#undef wcscpy
#undef wcpcpy
#undef wcscat
#undef wcsncpy
#undef wcpncpy
#undef wcsncat
#endif

/* clang-format off */
__BEGIN_DECLS
MEMCALLER_CHECKED(wchar_t *, wmemcpy, (wchar_t *__to, const wchar_t *__from, size_t __n),
		  (__to, __from, __n), __glibc_objsize0(__to) / sizeof(wchar_t))
MEMCALLER_CHECKED(wchar_t *, wmemmove, (wchar_t *__to, const wchar_t *__from, size_t __n),
		  (__to, __from, __n), __glibc_objsize0(__to) / sizeof(wchar_t))
MEMCALLER_CHECKED(wchar_t *, wmemset, (wchar_t *__to, wchar_t __letter, size_t __n),
		  (__to, __letter, __n), __glibc_objsize0(__to) / sizeof(wchar_t))
MEMCALLER_CHECKED(wchar_t *, wcscpy, (wchar_t *__to, const wchar_t *__from), (__to, __from),
		  __glibc_objsize(__to) / sizeof(wchar_t))
MEMCALLER_CHECKED(wchar_t *, wcscat, (wchar_t *__to, const wchar_t *__from), (__to, __from),
		  __glibc_objsize(__to) / sizeof(wchar_t))
MEMCALLER_CHECKED(wchar_t *, wcsncpy, (wchar_t *__to, const wchar_t *__from, size_t __n),
		  (__to, __from, __n), __glibc_objsize(__to) / sizeof(wchar_t))
MEMCALLER_CHECKED(wchar_t *, wcsncat, (wchar_t *__to, const wchar_t *__from, size_t __n),
		  (__to, __from, __n), __glibc_objsize(__to) / sizeof(wchar_t))
#ifdef __USE_XOPEN2K8
MEMCALLER_CHECKED(wchar_t *, wcpcpy, (wchar_t *__to, const wchar_t *__from), (__to, __from),
		  __glibc_objsize(__to) / sizeof(wchar_t))
MEMCALLER_CHECKED(wchar_t *, wcpncpy, (wchar_t *__to, const wchar_t *__from, size_t __n),
		  (__to, __from, __n), __glibc_objsize(__to) / sizeof(wchar_t))
MEMCALLER_FUNCTION(wchar_t *, wcsdup, (const wchar_t *__from), (__from))
#endif
#ifdef __USE_GNU
MEMCALLER_CHECKED(wchar_t *, wmempcpy, (wchar_t *__to, const wchar_t *__from, size_t __n),
		  (__to, __from, __n), __glibc_objsize0(__to) / sizeof(wchar_t))
#endif
__END_DECLS
/* clang-format on */

#endif /* MEMCALLER_INLINE_WCHAR_H */
