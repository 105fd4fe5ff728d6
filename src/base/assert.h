/* SPDX-License-Identifier: MIT */
/* Checks of the invariants, in the unit tests and in a build configured with --enable-debug. */
#ifndef MC_BASE_ASSERT_H
#define MC_BASE_ASSERT_H

#include "base/log.h"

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

#endif /* MC_BASE_ASSERT_H */
