/* SPDX-License-Identifier: MIT */
#ifndef MEMCALLER_INLINE_STRINGS_H
#define MEMCALLER_INLINE_STRINGS_H

#include <memcaller-inline.h>

/* <string.h> includes this file, and may have replaced the builtins already. */
#if !defined MEMCALLER_OVERLAYS || defined bcopy || defined bzero || \
	defined __builtin___memmove_chk || (defined __USE_XOPEN2K8 && !defined __USE_MISC)
#include_next <strings.h>

#elif defined MEMCALLER_FORTIFIED
#define __builtin___memmove_chk(to, from, n, room) \
	MEMCALLER_EITHER(COPY, n, __memmove_chk, to, from, n, room)
#define __builtin___memset_chk(to, byte, n, room) \
	MEMCALLER_EITHER(FILL, n, __memset_chk, to, byte, n, room)
#include_next <strings.h>
#undef __builtin___memmove_chk
#undef __builtin___memset_chk

#else
#define MEMCALLER_DEFINE_VOID(kind, name, parameters, names, declarations, plain)  \
	__BEGIN_DECLS                                                              \
	extern __attribute__((__visibility__("default"))) void __REDIRECT_NTH(     \
		memcaller_libc_##name, parameters, name);                          \
	__END_DECLS                                                                \
	MEMCALLER_DEFINE(void, name, parameters, names, declarations,              \
			 if (!MEMCALLER_IS_RECORDED(MEMCALLER_##kind, __n)) plain; \
			 else MEMCALLER_CALL(memcaller_libc_##name, memcaller_function names))

/* clang-format off */
MEMCALLER_DEFINE_VOID(COPY, bcopy, (const void *__from, void *__to, MEMCALLER_SIZE __n),
		      (__from, __to, __n), (const void *__from; void *__to; MEMCALLER_SIZE __n;),
		      __builtin_memmove(__to, __from, __n))
MEMCALLER_DEFINE_VOID(FILL, bzero, (void *__to, MEMCALLER_SIZE __n), (__to, __n),
		      (void *__to; MEMCALLER_SIZE __n;), __builtin_memset(__to, 0, __n))
/* clang-format on */

#ifdef MEMCALLER_HIDES_LIBC
#define bcopy memcaller_unused_bcopy
#define bzero memcaller_unused_bzero
#endif
#include_next <strings.h>
#undef bcopy
#undef bzero
#endif

#endif /* MEMCALLER_INLINE_STRINGS_H */
