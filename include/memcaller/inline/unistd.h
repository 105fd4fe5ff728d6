/* SPDX-License-Identifier: MIT */
#ifndef MEMCALLER_INLINE_UNISTD_H
#define MEMCALLER_INLINE_UNISTD_H

#include <memcaller-inline.h>

/* Moves libc's own inline definitions out of the way. */
#ifdef MEMCALLER_FORTIFIED
#define read memcaller_unused_read
#endif
#include_next <unistd.h>
#ifdef MEMCALLER_FORTIFIED
#undef read
#endif

/* clang-format off */
__BEGIN_DECLS
MEMCALLER_CHECKED_AS(__read_chk, MEMCALLER_RETURN, ssize_t, read,
		     (int __fd, void *__to, size_t __n), (__fd, __to, __n), MEMCALLER_CANCELLABLE,
		     __glibc_objsize0(__to))
MEMCALLER_PLAIN(MEMCALLER_RETURN, ssize_t, write, (int __fd, const void *__from, size_t __n),
		(__fd, __from, __n), MEMCALLER_CANCELLABLE)
__END_DECLS
/* clang-format on */

#endif /* MEMCALLER_INLINE_UNISTD_H */
