/* SPDX-License-Identifier: MIT */
#ifndef MC_BASE_COMPILER_H
#define MC_BASE_COMPILER_H

#include <errno.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define MC_INLINE static inline __attribute__((always_inline))
#define MC_NOINLINE __attribute__((noinline))
#define MC_COLD __attribute__((cold, noinline))
#define MC_EXPORT __attribute__((visibility("default")))
/* On a declaration, lets the compiler reach a variable without the GOT. */
#define MC_HIDDEN __attribute__((visibility("hidden")))

/* Hides what the compiler knows of a variable, so that the paths that lead here stay joined. */
#define MC_FORGET_VALUE(variable) __asm__("" : "+r"(variable))

/* Takes the parentheses off a list that was passed to a macro. */
#define MC_UNWRAP(...) __VA_ARGS__

#define MC_ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MC_ROUND_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))

#define mc_load(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define mc_store(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELAXED)
#define mc_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define mc_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)
#define mc_fetch_add(pointer, value) __atomic_fetch_add(pointer, value, __ATOMIC_ACQ_REL)

/* Stores desired if the word holds expected, and says whether it did. */
#define mc_replace(pointer, expected, desired)                                             \
	({                                                                                 \
		__typeof__(*(pointer)) seen_ = (expected);                                 \
		__atomic_compare_exchange_n(pointer, &seen_, desired, 0, __ATOMIC_ACQ_REL, \
					    __ATOMIC_RELAXED);                             \
	})

/* Orders this thread's accesses as its own signal handlers see them. */
#define mc_signal_barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)

static inline void mc_restore_errno(const int *saved)
{
	errno = *saved;
}

/* A declaration: errno gets its present value back when the block is left. */
#define MC_KEEP_ERRNO() int saved_errno __attribute__((cleanup(mc_restore_errno), unused)) = errno

#endif /* MC_BASE_COMPILER_H */
