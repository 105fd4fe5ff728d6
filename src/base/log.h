/* SPDX-License-Identifier: MIT */
/*
 * The debug log: MEMCALLER_DEBUG=FILE appends a line "PID MODULE: TEXT" for each mc_log(). It is
 * safe in a hook or a signal handler: it allocates nothing, keeps no descriptor and keeps errno.
 */
#ifndef MC_BASE_LOG_H
#define MC_BASE_LOG_H

#include <stdbool.h>

#define MC_LOG_VARIABLE "MEMCALLER_DEBUG"

/* Set by the first mc_log() that finds no file named, or finds the program to be set-uid. */
extern bool mc_log_is_off __attribute__((visibility("hidden")));

/* As printf(), with no newline. While the log is off, the arguments aren't evaluated. */
#define mc_log(...)                                                                            \
	do {                                                                                   \
		if (__builtin_expect(!__atomic_load_n(&mc_log_is_off, __ATOMIC_RELAXED), 0) && \
		    mc_log_path())                                                             \
			mc_log_line(__FILE__, __VA_ARGS__);                                    \
	} while (0)

/* The file's absolute path, or NULL if the log is off. */
const char *mc_log_path(void) __attribute__((cold));

void mc_log_line(const char *source, const char *format, ...)
	__attribute__((cold, format(printf, 2, 3)));

/* Checks of the invariants, in the unit tests and in a build configured with --enable-debug. */
#ifndef MC_DEBUG
#define MC_DEBUG 0
#endif

/* libc's assert() would allocate, and write to the program's standard error. */
#define mc_assert(condition)                                                 \
	do {                                                                 \
		if (MC_DEBUG && !(condition)) {                              \
			mc_log("line %d: failed: %s", __LINE__, #condition); \
			__builtin_trap();                                    \
		}                                                            \
	} while (0)

#endif /* MC_BASE_LOG_H */
