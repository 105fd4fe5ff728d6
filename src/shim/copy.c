/* SPDX-License-Identifier: MIT */
/* Copies and fills. */
#include <string.h>
#include <wchar.h>

#include "runtime/rows.h"
#include "runtime/tracer.h"
#include "shim/hook.h"

/*
 * The parameters name the destination "to", and the source, if there is one, "from". The hook makes
 * no call but its last, so it saves next to no registers; all else is left to record_NAME().
 * That too ends with a tail call where it can, so that a page fault's brief sample shows the
 * caller.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): an argument list */
#define DEFINE_COPY(name, op, type, parameters, arguments, bytes)                                  \
	static type record_##name(MC_UNWRAP parameters, uintptr_t pc, uintptr_t sp, uintptr_t fp); \
                                                                                                   \
	MC_HOOK(type, name, parameters)                                                            \
	{                                                                                          \
		enum mc_mode mode = mc_mode_of(mc_op_kind(MC_OP_##op));                            \
                                                                                                   \
		if (MC_IS_IDLE(mode))                                                              \
			return MC_REAL(name) arguments;                                            \
		MC_FORGET_VALUE(mode);                                                             \
		if (mode == MC_MODE_SAMPLES && mc_sample_passes_over(bytes))                       \
			return MC_REAL(name) arguments;                                            \
		MC_FORGET_VALUE(mode); /* or every path gets the prologue */                       \
		if (dealt_with(mode, MC_OP_##op, bytes, MC_CALLER_FRAME()))                        \
			return MC_REAL(name) arguments;                                            \
		return record_##name(MC_UNWRAP arguments, MC_FRAME_WORDS(MC_CALLER_FRAME()));      \
	}                                                                                          \
                                                                                                   \
	static MC_NOINLINE type record_##name(MC_UNWRAP parameters, uintptr_t pc, uintptr_t sp,    \
					      uintptr_t fp)                                        \
	{                                                                                          \
		size_t moved = bytes;                                                              \
                                                                                                   \
		if (!is_to_be_measured(MC_OP_##op, moved, pc, sp, fp))                             \
			return MC_REAL(name) arguments;                                            \
                                                                                                   \
		struct mc_call call __attribute__((cleanup(mc_call_end)));                         \
                                                                                                   \
		mc_call_begin(&call, MC_OP_##op, moved, pc, sp, fp);                               \
		call.address = (uintptr_t)to;                                                      \
		call.source = (uintptr_t)from;                                                     \
		return MC_REAL(name) arguments;                                                    \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

MC_INLINE bool dealt_with(enum mc_mode mode, enum mc_op op, size_t size, struct mc_regs frame)
{
	if (!mc_can_go_untimed(mode, size))
		return mode == MC_MODE_EVENTS && mc_range_has(&mc_tracer_library, frame.pc);
	if (!mc_count_quickly(op, size, MC_FRAME_WORDS(frame)))
		return false;
	mc_self.memory_timer.countdown--;
	return true;
}

/* Any other call is counted here, if at all. */
static bool is_to_be_measured(enum mc_op op, size_t size, uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	enum mc_route route = mc_route(mc_shim_mode(mc_op_kind(op)), size);

	if (route == MC_ROUTE_COUNT)
		mc_count(op, size, pc, sp, fp);
	return route == MC_ROUTE_MEASURE;
}

#define COPY(name, ...) DEFINE_COPY(name, name, __VA_ARGS__)

/* The function, and the variant that _FORTIFY_SOURCE calls with the destination's size. */
#define CHECKED(name, type, parameters, arguments, bytes)                            \
	COPY(name, type, parameters, arguments, bytes)                               \
	DEFINE_COPY(__##name##_chk, name, type, (MC_UNWRAP parameters, size_t room), \
		    (MC_UNWRAP arguments, room), bytes)

#define WIDE(count) ((count) * sizeof(wchar_t))

/* For the functions that have no such parameter. */
static const void *const to, *const from;

static size_t up_to_byte(const void *bytes, int stop, size_t limit)
{
	const char *found = memchr(bytes, stop, limit);

	return found ? (size_t)(found - (const char *)bytes) + 1 : limit;
}

/* A row for each function. The bytes are those that it writes, so strncpy's padding counts. */
/* clang-format off */
CHECKED(memcpy, void *, (void *to, const void *from, size_t n), (to, from, n), n)
CHECKED(memmove, void *, (void *to, const void *from, size_t n), (to, from, n), n)
CHECKED(mempcpy, void *, (void *to, const void *from, size_t n), (to, from, n), n)
DEFINE_COPY(__mempcpy, mempcpy, void *, (void *to, const void *from, size_t n), (to, from, n), n)
COPY(bcopy, void, (const void *from, void *to, size_t n), (from, to, n), n)
COPY(memccpy, void *, (void *to, const void *from, int stop, size_t n), (to, from, stop, n),
     up_to_byte(from, stop, n))

CHECKED(strcpy, char *, (char *to, const char *from), (to, from), strlen(from) + 1)
CHECKED(stpcpy, char *, (char *to, const char *from), (to, from), strlen(from) + 1)
CHECKED(strcat, char *, (char *to, const char *from), (to, from), strlen(from) + 1)
CHECKED(strncpy, char *, (char *to, const char *from, size_t n), (to, from, n), n)
CHECKED(stpncpy, char *, (char *to, const char *from, size_t n), (to, from, n), n)
DEFINE_COPY(__stpcpy, stpcpy, char *, (char *to, const char *from), (to, from), strlen(from) + 1)
DEFINE_COPY(__stpncpy, stpncpy, char *, (char *to, const char *from, size_t n), (to, from, n), n)
CHECKED(strncat, char *, (char *to, const char *from, size_t n), (to, from, n),
	strnlen(from, n) + 1)
COPY(strdup, char *, (const char *from), (from), strlen(from) + 1)
COPY(strndup, char *, (const char *from, size_t n), (from, n), strnlen(from, n) + 1)
DEFINE_COPY(__strdup, strdup, char *, (const char *from), (from), strlen(from) + 1)
DEFINE_COPY(__strndup, strndup, char *, (const char *from, size_t n), (from, n),
	    strnlen(from, n) + 1)

CHECKED(wmemcpy, wchar_t *, (wchar_t *to, const wchar_t *from, size_t n), (to, from, n), WIDE(n))
CHECKED(wmemmove, wchar_t *, (wchar_t *to, const wchar_t *from, size_t n), (to, from, n), WIDE(n))
CHECKED(wmempcpy, wchar_t *, (wchar_t *to, const wchar_t *from, size_t n), (to, from, n), WIDE(n))
CHECKED(wcscpy, wchar_t *, (wchar_t *to, const wchar_t *from), (to, from), WIDE(wcslen(from) + 1))
CHECKED(wcpcpy, wchar_t *, (wchar_t *to, const wchar_t *from), (to, from), WIDE(wcslen(from) + 1))
CHECKED(wcscat, wchar_t *, (wchar_t *to, const wchar_t *from), (to, from), WIDE(wcslen(from) + 1))
CHECKED(wcsncpy, wchar_t *, (wchar_t *to, const wchar_t *from, size_t n), (to, from, n), WIDE(n))
CHECKED(wcpncpy, wchar_t *, (wchar_t *to, const wchar_t *from, size_t n), (to, from, n), WIDE(n))
CHECKED(wcsncat, wchar_t *, (wchar_t *to, const wchar_t *from, size_t n), (to, from, n),
	WIDE(wcsnlen(from, n) + 1))
COPY(wcsdup, wchar_t *, (const wchar_t *from), (from), WIDE(wcslen(from) + 1))

#if __GLIBC_PREREQ(2, 38)
/* What fits of a string and its terminator, in the room that is left. */
#define FITTING(length, left) ((left) ? length(from, (left) - 1) + 1 : 0)

CHECKED(strlcpy, size_t, (char *to, const char *from, size_t n), (to, from, n),
	FITTING(strnlen, n))
CHECKED(strlcat, size_t, (char *to, const char *from, size_t n), (to, from, n),
	FITTING(strnlen, n - strnlen(to, n)))
CHECKED(wcslcpy, size_t, (wchar_t *to, const wchar_t *from, size_t n), (to, from, n),
	WIDE(FITTING(wcsnlen, n)))
CHECKED(wcslcat, size_t, (wchar_t *to, const wchar_t *from, size_t n), (to, from, n),
	WIDE(FITTING(wcsnlen, n - wcsnlen(to, n))))
#endif

CHECKED(memset, void *, (void *to, int byte, size_t n), (to, byte, n), n)
CHECKED(wmemset, wchar_t *, (wchar_t *to, wchar_t letter, size_t n), (to, letter, n), WIDE(n))
CHECKED(explicit_bzero, void, (void *to, size_t n), (to, n), n)
COPY(bzero, void, (void *to, size_t n), (to, n), n)
DEFINE_COPY(__bzero, bzero, void, (void *to, size_t n), (to, n), n)
#if __GLIBC_PREREQ(2, 43)
CHECKED(memset_explicit, void *, (void *to, int byte, size_t n), (to, byte, n), n)
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument list */
#define NOTRACE(name, type, parameters, arguments)            \
	MC_EXPORT type memcaller_##name##_notrace parameters  \
	{                                                     \
		mc_shim_start();                              \
		return MC_REAL(name) arguments;               \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

NOTRACE(memcpy, void *, (void *to, const void *from, size_t n), (to, from, n))
NOTRACE(memmove, void *, (void *to, const void *from, size_t n), (to, from, n))
NOTRACE(mempcpy, void *, (void *to, const void *from, size_t n), (to, from, n))
NOTRACE(memset, void *, (void *to, int byte, size_t n), (to, byte, n))
NOTRACE(strcpy, char *, (char *to, const char *from), (to, from))
NOTRACE(strncpy, char *, (char *to, const char *from, size_t n), (to, from, n))
NOTRACE(strcat, char *, (char *to, const char *from), (to, from))
NOTRACE(strncat, char *, (char *to, const char *from, size_t n), (to, from, n))
/* clang-format on */
