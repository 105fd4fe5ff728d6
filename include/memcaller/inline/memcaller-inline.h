/* SPDX-License-Identifier: MIT */
/*
 * The headers in this folder overlay the system's, so that a program needs no edit. The library
 * sees every call that reaches libc; these add the copies that the compiler would expand in place.
 *
 * Each copy tests one flag. While nobody records, it is then compiled as it would be without us.
 * Otherwise it is a real call, with a return address of its own. Code uses a constant copy of up to
 * 8 bytes as a load or a store, so those are left alone.
 */
#ifndef MEMCALLER_INLINE_H
#define MEMCALLER_INLINE_H

#if !defined MEMCALLER_DISABLE && !defined __ASSEMBLER__ && defined __GNUC__ && __STDC_HOSTED__
#include <features.h>

#define MEMCALLER_OVERLAYS 1
#define MEMCALLER_SIZE __SIZE_TYPE__

/* Each points to a word that isn't 0 while its kind is recorded. It is weak, for configure. */
__BEGIN_DECLS
extern const int *memcaller_modes[2] __attribute__((__weak__, __visibility__("default")));
__END_DECLS

#define MEMCALLER_COPY 0
#define MEMCALLER_FILL 1

#define MEMCALLER_IS_RECORDED(kind, size)                                       \
	(!(__builtin_constant_p(size) && (size) <= 8) &&                        \
	 __builtin_expect(__builtin_expect(&memcaller_modes != 0, 1) &&         \
				  *(const volatile int *)memcaller_modes[kind], \
			  0))

/*
 * Calls memcaller_function, which the compiler doesn't know and so can't expand. The call is no
 * tail call, and isn't merged with another.
 */
#ifdef __clang__
#if __has_attribute(__nomerge__)
#define MEMCALLER_NO_MERGE __attribute__((__nomerge__))
#else
#define MEMCALLER_NO_MERGE
#endif
#define MEMCALLER_CALL(function, call)                               \
	do {                                                         \
		__typeof__(&function) memcaller_function = function; \
		__asm__("" : "+r"(memcaller_function));              \
		MEMCALLER_NO_MERGE call;                             \
		__asm__ __volatile__("");                            \
	} while (0)
#else
#define MEMCALLER_CALL(function, call)                                             \
	do {                                                                       \
		__typeof__(&function) const memcaller_function = function;         \
		call;                                                              \
memcaller_site:                                                                    \
		__asm__ __volatile__("" : : "X"(__extension__ && memcaller_site)); \
	} while (0)
#endif

#define MEMCALLER_EITHER(kind, size, name, ...)                                             \
	__extension__({                                                                     \
		__typeof__(memcaller_libc_##name(__VA_ARGS__)) memcaller_result;            \
		if (MEMCALLER_IS_RECORDED(MEMCALLER_##kind, size))                          \
			MEMCALLER_CALL(memcaller_libc_##name,                               \
				       memcaller_result = memcaller_function(__VA_ARGS__)); \
		else                                                                        \
			memcaller_result = __builtin_##name(__VA_ARGS__);                   \
		memcaller_result;                                                           \
	})

/*
 * gcc calls memmove even for a small constant size, and an idle hook would add a quarter to that.
 * So such a move is expanded, as clang does.
 */
#define MEMCALLER_MOVE(to, from, size, room, otherwise)                                        \
	(__builtin_constant_p(size) && (size) <= 64 && (size) <= (MEMCALLER_SIZE)(room) &&     \
			 !MEMCALLER_IS_RECORDED(MEMCALLER_COPY, size)                          \
		 ? __extension__({                                                             \
			   char memcaller_bytes[64];                                           \
			   __builtin_memcpy(to, __builtin_memcpy(memcaller_bytes, from, size), \
					    size);                                             \
		   })                                                                          \
		 : (otherwise))

/* gcc would call for any other move anyway, and a second way would stop inlining. */
#ifdef __clang__
#define MEMCALLER_OTHER_MOVE(to, from, size) MEMCALLER_EITHER(COPY, size, memmove, to, from, size)
#else
#define MEMCALLER_OTHER_MOVE(to, from, size)                                                \
	__extension__({                                                                     \
		MEMCALLER_CALL(memcaller_libc_memmove, memcaller_function(to, from, size)); \
		to;                                                                         \
	})
#endif

#define MEMCALLER_DECLARE(type, name, ...)                                     \
	extern __attribute__((__visibility__("default")))                      \
	type __REDIRECT_NTH(memcaller_libc_##name, (__VA_ARGS__), name);       \
	extern __attribute__((__visibility__("default"))) type __REDIRECT_NTH( \
		memcaller_libc___##name##_chk, (__VA_ARGS__, MEMCALLER_SIZE), __##name##_chk);

__BEGIN_DECLS
MEMCALLER_DECLARE(void *, memcpy, void *, const void *, MEMCALLER_SIZE)
MEMCALLER_DECLARE(void *, memmove, void *, const void *, MEMCALLER_SIZE)
MEMCALLER_DECLARE(void *, mempcpy, void *, const void *, MEMCALLER_SIZE)
MEMCALLER_DECLARE(void *, memset, void *, int, MEMCALLER_SIZE)
MEMCALLER_DECLARE(char *, strcpy, char *, const char *)
MEMCALLER_DECLARE(char *, stpcpy, char *, const char *)
MEMCALLER_DECLARE(char *, strcat, char *, const char *)
MEMCALLER_DECLARE(char *, strncpy, char *, const char *, MEMCALLER_SIZE)
MEMCALLER_DECLARE(char *, strncat, char *, const char *, MEMCALLER_SIZE)
__END_DECLS

#define MEMCALLER_TEXT(text) (__builtin_strlen(text) + 1)

/*
 * Under _FORTIFY_SOURCE, libc has inline functions of its own. They stay, with all their checks,
 * and only the builtins that they call are replaced.
 *
 * Otherwise we define the functions. With gcc they can't be always_inline, which is an error in a
 * function that has another target("arch="); and without that, gcc expands its builtin before it
 * looks at a definition. So they are defined in a way that makes gcc forget the builtin: in the old
 * style in C, and in a namespace in C++. That must come before libc's declarations.
 */
#define MEMCALLER_UNWRAP(...) __VA_ARGS__
#define MEMCALLER_INLINE __inline__ __attribute__((__gnu_inline__, __artificial__))

#if __USE_FORTIFY_LEVEL > 0 && defined __fortify_function
#define MEMCALLER_FORTIFIED 1
#elif defined __clang__
#define MEMCALLER_DEFINE(type, name, parameters, names, declarations, body)        \
	__BEGIN_DECLS extern MEMCALLER_INLINE                                      \
		__attribute__((__always_inline__, __visibility__("default"))) type \
		__NTH(name parameters)                                             \
	{                                                                          \
		body;                                                              \
	}                                                                          \
	__END_DECLS
#elif defined __cplusplus
#define MEMCALLER_HIDES_LIBC 1
#define MEMCALLER_DEFINE(type, name, parameters, names, declarations, body)    \
	namespace memcaller_inline                                             \
	{                                                                      \
	extern "C" MEMCALLER_INLINE __attribute__((__visibility__("default"))) \
	type name parameters __THROW                                           \
	{                                                                      \
		body;                                                          \
	}                                                                      \
	}                                                                      \
	using memcaller_inline::name;
#else
#define MEMCALLER_DEFINE(type, name, parameters, names, declarations, body) \
	extern MEMCALLER_INLINE __attribute__((__visibility__("default")))  \
	type name names MEMCALLER_UNWRAP declarations                       \
	{                                                                   \
		body;                                                       \
	}
#endif

/* Of the shapes f(to, from) and f(to, from, n). */
#define MEMCALLER_DEFINE_2(name)                                                \
	MEMCALLER_DEFINE(                                                       \
		char *, name, (char *__to, const char *__from), (__to, __from), \
		(char *__to; const char *__from;),                              \
		return MEMCALLER_EITHER(COPY, MEMCALLER_TEXT(__from), name, __to, __from))

#define MEMCALLER_DEFINE_3(kind, type, name, from_type)                                           \
	MEMCALLER_DEFINE(type, name, (type __to, from_type __from, MEMCALLER_SIZE __n),           \
			 (__to, __from, __n), (type __to; from_type __from; MEMCALLER_SIZE __n;), \
			 return MEMCALLER_EITHER(kind, __n, name, __to, __from, __n))

#endif
#endif /* MEMCALLER_INLINE_H */
