/* SPDX-License-Identifier: MIT */
/* The operations that calls are counted under. Several functions may share one. */
#ifndef MC_OPS_H
#define MC_OPS_H

#include <memcaller/events.h>

/* clang-format off */
#define MC_OPS(OP) \
	OP(COPY, memcpy) OP(COPY, memmove) OP(COPY, mempcpy) OP(COPY, bcopy) OP(COPY, memccpy) \
	OP(COPY, strcpy) OP(COPY, stpcpy) OP(COPY, strncpy) OP(COPY, stpncpy) OP(COPY, strlcpy) \
	OP(COPY, strcat) OP(COPY, strncat) OP(COPY, strlcat) OP(COPY, strdup) OP(COPY, strndup) \
	OP(COPY, wmemcpy) OP(COPY, wmemmove) OP(COPY, wmempcpy) OP(COPY, wcscpy) \
	OP(COPY, wcpcpy) OP(COPY, wcsncpy) OP(COPY, wcpncpy) OP(COPY, wcslcpy) OP(COPY, wcscat) \
	OP(COPY, wcsncat) OP(COPY, wcslcat) OP(COPY, wcsdup) OP(COPY, user_copy) \
	OP(FILL, memset) OP(FILL, bzero) OP(FILL, explicit_bzero) OP(FILL, wmemset) \
	OP(FILL, memset_explicit) \
	OP(HEAP, malloc) OP(HEAP, calloc) OP(HEAP, realloc) OP(HEAP, reallocarray) \
	OP(HEAP, aligned_alloc) OP(HEAP, posix_memalign) OP(HEAP, memalign) OP(HEAP, valloc) \
	OP(HEAP, pvalloc) OP(HEAP, new) OP(HEAP, pool_alloc) \
	OP(MAP, mmap) OP(MAP, munmap) OP(MAP, mprotect) OP(MAP, brk) OP(MAP, mremap) \
	OP(MAP, madvise) \
	OP(IO, read) OP(IO, write) OP(IO, pread) OP(IO, pwrite) OP(IO, readv) OP(IO, writev) \
	OP(IO, preadv) OP(IO, pwritev) OP(IO, recv) OP(IO, recvfrom) OP(IO, recvmsg) \
	OP(IO, recvmmsg) OP(IO, send) OP(IO, sendto) OP(IO, sendmsg) OP(IO, sendmmsg)
/* clang-format on */

#define MC_OP_ENUM(kind, name) MC_OP_##name,
#define MC_OP_KIND(kind, name) MEMCALLER_KIND_##kind,
#define MC_OP_NAME(kind, name) #name,

enum mc_op {
	MC_OPS(MC_OP_ENUM) MC_OP_COUNT
};

static inline enum memcaller_kind mc_op_kind(enum mc_op op)
{
	static const uint8_t kinds[] = { MC_OPS(MC_OP_KIND) };

	return kinds[op];
}

static inline const char *mc_op_name(enum mc_op op)
{
	static const char *const names[] = { MC_OPS(MC_OP_NAME) };

	return names[op];
}

#endif /* MC_OPS_H */
