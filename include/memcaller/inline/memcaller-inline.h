/* SPDX-License-Identifier: MIT */
/*
 * The headers in this folder overlay the system's, so that a program needs no edit. Each declares
 * what the system's does, and then defines the traced functions inline, as calls of their hooks.
 * The compiler thus expands no copy itself, and each call keeps a return address of its own.
 */
#ifndef MEMCALLER_INLINE_H
#define MEMCALLER_INLINE_H

#include <features.h>

#ifdef __clang__
#if __has_attribute(__nomerge__)
#define MEMCALLER_NO_MERGE __attribute__((__nomerge__))
#else
#define MEMCALLER_NO_MERGE
#endif
#define MEMCALLER_AFTER_CALL __asm__ __volatile__("")
#else
#define MEMCALLER_NO_MERGE
/* Stops a tail call. Each inlined copy gets a label of its own, so no two sites can be merged. */
#define MEMCALLER_AFTER_CALL \
memcaller_site:              \
	__asm__ __volatile__("" : : "X"(__extension__ && memcaller_site))
#endif

/* As libc declares the function: C++ wants each declaration to agree. */
#ifdef __cplusplus
#define MEMCALLER_NOTHROW __THROW
#else
#define MEMCALLER_NOTHROW
#endif
#define MEMCALLER_CANCELLABLE

#define MEMCALLER_UNWRAP(...) __VA_ARGS__

#define MEMCALLER_HOOK(type, name, parameters, throws)                               \
	extern type memcaller_hook_##name parameters throws __asm__("__wrap_" #name) \
		__attribute__((__visibility__("default"))) MEMCALLER_NO_MERGE;

#define MEMCALLER_BEGIN(type, name, parameters, throws)                                      \
	extern type name parameters throws __attribute__((__visibility__("default")));       \
	extern __inline__ __attribute__((__always_inline__, __gnu_inline__, __artificial__)) \
	type name parameters throws

#define MEMCALLER_RETURN(type, call)          \
	{                                     \
		type memcaller_result = call; \
		MEMCALLER_AFTER_CALL;         \
		return memcaller_result;      \
	}

#define MEMCALLER_RETURN_NOTHING(type, call) \
	{                                    \
		call;                        \
		MEMCALLER_AFTER_CALL;        \
	}

#define MEMCALLER_PLAIN(body, type, name, parameters, arguments, throws) \
	MEMCALLER_HOOK(type, name, parameters, throws)                   \
	MEMCALLER_BEGIN(type, name, parameters, throws) body(type, memcaller_hook_##name arguments)

/* Under _FORTIFY_SOURCE these take the place of libc's inline functions, and check as those do. */
#if __USE_FORTIFY_LEVEL > 0
#define MEMCALLER_FORTIFIED 1
#define MEMCALLER_CHECKED_AS(checked, body, type, name, parameters, arguments, throws, room) \
	MEMCALLER_HOOK(type, checked, (MEMCALLER_UNWRAP parameters, size_t), throws)         \
	MEMCALLER_BEGIN(type, name, parameters, throws)                                      \
	body(type, memcaller_hook_##checked(MEMCALLER_UNWRAP arguments, room))
#else
#define MEMCALLER_CHECKED_AS(checked, body, type, name, parameters, arguments, throws, room) \
	MEMCALLER_PLAIN(body, type, name, parameters, arguments, throws)
#endif

#define MEMCALLER_FUNCTION(type, name, parameters, arguments) \
	MEMCALLER_PLAIN(MEMCALLER_RETURN, type, name, parameters, arguments, MEMCALLER_NOTHROW)

#define MEMCALLER_CHECKED(type, name, parameters, arguments, room)                                \
	MEMCALLER_CHECKED_AS(__##name##_chk, MEMCALLER_RETURN, type, name, parameters, arguments, \
			     MEMCALLER_NOTHROW, room)

#endif /* MEMCALLER_INLINE_H */
