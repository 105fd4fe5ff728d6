/* SPDX-License-Identifier: MIT */
#ifndef MEMCALLER_INLINE_SYS_MMAN_H
#define MEMCALLER_INLINE_SYS_MMAN_H

#include <memcaller-inline.h>

#include_next <sys/mman.h>

/* clang-format off */
__BEGIN_DECLS
/* The one hook that takes an offset of either width. */
MEMCALLER_HOOK(void *, mmap64, (void *, size_t, int, int, int, __off64_t), MEMCALLER_NOTHROW)
MEMCALLER_BEGIN(void *, mmap, (void *__at, size_t __n, int __prot, int __flags, int __fd,
			       off_t __offset), MEMCALLER_NOTHROW)
MEMCALLER_RETURN(void *, memcaller_hook_mmap64(__at, __n, __prot, __flags, __fd, __offset))
MEMCALLER_FUNCTION(int, munmap, (void *__at, size_t __n), (__at, __n))
MEMCALLER_FUNCTION(int, mprotect, (void *__at, size_t __n, int __prot), (__at, __n, __prot))
#ifdef __USE_MISC
MEMCALLER_FUNCTION(int, madvise, (void *__at, size_t __n, int __advice), (__at, __n, __advice))
#endif
__END_DECLS
/* clang-format on */

#endif /* MEMCALLER_INLINE_SYS_MMAN_H */
