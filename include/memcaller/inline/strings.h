/* SPDX-License-Identifier: MIT */
#ifndef MEMCALLER_INLINE_STRINGS_H
#define MEMCALLER_INLINE_STRINGS_H

#include <memcaller-inline.h>

/* Moves libc's own inline definitions out of the way. */
#ifdef MEMCALLER_FORTIFIED
#define bcopy memcaller_unused_bcopy
#define bzero memcaller_unused_bzero
#endif
#include_next <strings.h>
#ifdef MEMCALLER_FORTIFIED
#undef bcopy
#undef bzero
#endif

/* clang-format off */
__BEGIN_DECLS
#if defined __USE_MISC || !defined __USE_XOPEN2K8
#ifdef MEMCALLER_FORTIFIED
/* They have no checked forms of their own. */
MEMCALLER_HOOK(void *, __memmove_chk, (void *, const void *, size_t, size_t), MEMCALLER_NOTHROW)
MEMCALLER_BEGIN(void, bcopy, (const void *__from, void *__to, size_t __n), MEMCALLER_NOTHROW)
MEMCALLER_RETURN_NOTHING(void,
			 memcaller_hook___memmove_chk(__to, __from, __n, __glibc_objsize0(__to)))
MEMCALLER_HOOK(void *, __memset_chk, (void *, int, size_t, size_t), MEMCALLER_NOTHROW)
MEMCALLER_BEGIN(void, bzero, (void *__to, size_t __n), MEMCALLER_NOTHROW)
MEMCALLER_RETURN_NOTHING(void, memcaller_hook___memset_chk(__to, 0, __n, __glibc_objsize0(__to)))
#else
MEMCALLER_PLAIN(MEMCALLER_RETURN_NOTHING, void, bcopy, (const void *__from, void *__to, size_t __n),
		(__from, __to, __n), MEMCALLER_NOTHROW)
MEMCALLER_PLAIN(MEMCALLER_RETURN_NOTHING, void, bzero, (void *__to, size_t __n), (__to, __n),
		MEMCALLER_NOTHROW)
#endif
#endif
__END_DECLS
/* clang-format on */

#endif /* MEMCALLER_INLINE_STRINGS_H */
