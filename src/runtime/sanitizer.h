/* SPDX-License-Identifier: MIT */
/* Keeps LeakSanitizer's report the program's own. */
#ifndef MC_RUNTIME_SANITIZER_H
#define MC_RUNTIME_SANITIZER_H

#include "runtime/tracer.h"

void __lsan_disable(void) __attribute__((weak, visibility("default")));
void __lsan_enable(void) __attribute__((weak, visibility("default")));
void __lsan_ignore_object(const void *block) __attribute__((weak, visibility("default")));

static inline bool mc_has_leak_checker(void)
{
	return __lsan_disable && __lsan_enable;
}

/* Brackets the tracer's allocations in this thread. The pairs nest. */
static inline void mc_excuse_leaks(bool excused)
{
	if (mc_has_leak_checker())
		(excused ? __lsan_disable : __lsan_enable)();
}

/* It ignores the loader's blocks, but knows them by their caller, which is now our hook. */
MC_INLINE void mc_excuse_loaders_block(const void *block, uintptr_t caller)
{
	if (unlikely(__lsan_ignore_object) && block && mc_range_has(&mc_loader, caller))
		__lsan_ignore_object(block);
}

/* For a function that calls an allocator: a sanitizer finds the caller by frame pointers. */
#define MC_KEEP_FRAME_POINTER() __asm__ volatile("" : : "X"(__builtin_frame_address(0)))

#endif /* MC_RUNTIME_SANITIZER_H */
