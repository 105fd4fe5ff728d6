/* SPDX-License-Identifier: MIT */
#ifndef MEMCALLER_INLINE_STDLIB_H
#define MEMCALLER_INLINE_STDLIB_H

#include <memcaller-inline.h>

#include_next <stdlib.h>

/* clang-format off */
__BEGIN_DECLS
MEMCALLER_FUNCTION(void *, malloc, (size_t __n), (__n))
MEMCALLER_FUNCTION(void *, calloc, (size_t __count, size_t __n), (__count, __n))
MEMCALLER_FUNCTION(void *, realloc, (void *__old, size_t __n), (__old, __n))
MEMCALLER_PLAIN(MEMCALLER_RETURN_NOTHING, void, free, (void *__old), (__old),
		MEMCALLER_NOTHROW)
/* reallocarray is left to --wrap: libc names it a deallocator, and gcc then emits it for real. */
#ifdef __USE_ISOC11
MEMCALLER_FUNCTION(void *, aligned_alloc, (size_t __align, size_t __n), (__align, __n))
#endif
#ifdef __USE_XOPEN2K
MEMCALLER_FUNCTION(int, posix_memalign, (void **__result, size_t __align, size_t __n),
		   (__result, __align, __n))
#endif
__END_DECLS
/* clang-format on */

#endif /* MEMCALLER_INLINE_STDLIB_H */
