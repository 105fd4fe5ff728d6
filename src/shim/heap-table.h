/* SPDX-License-Identifier: MIT */
/*
 * The heap's functions. Each row has an identifier, the symbol, the parameters and the arguments.
 * An allocator's also has its op, the block that it replaces and the size.
 *
 * An allocator inside the program is called directly, so only the linker can put us in front of it.
 * Its --wrap binds these to a small archive (wrap-*.c), which passes the real function and the
 * caller's frame to memcaller_bound_*().
 */
#ifndef MC_SHIM_HEAP_TABLE_H
#define MC_SHIM_HEAP_TABLE_H

#include "base/compiler.h"
#include "unwind/walk.h"

static inline size_t mc_product(size_t count, size_t size)
{
	return __builtin_mul_overflow(count, size, &size) ? SIZE_MAX : size;
}

#if __SIZEOF_SIZE_T__ == 8
#define MC_SIZE_T "m"
#else
#define MC_SIZE_T "j"
#endif
#define MC_ALIGN_T "St11align_val_t"
#define MC_NOTHROW_T "RKSt9nothrow_t"

/* clang-format off */
#define MC_ALLOCATORS(ROW) \
	ROW(malloc, "malloc", (size_t n), (n), malloc, NULL, n) \
	ROW(calloc, "calloc", (size_t count, size_t n), (count, n), calloc, NULL, \
	    mc_product(count, n)) \
	ROW(realloc, "realloc", (void *old, size_t n), (old, n), realloc, old, n) \
	ROW(reallocarray, "reallocarray", (void *old, size_t count, size_t n), (old, count, n), \
	    reallocarray, old, mc_product(count, n)) \
	ROW(aligned_alloc, "aligned_alloc", (size_t align, size_t n), (align, n), aligned_alloc, \
	    NULL, n) \
	ROW(memalign, "memalign", (size_t align, size_t n), (align, n), memalign, NULL, n) \
	ROW(valloc, "valloc", (size_t n), (n), valloc, NULL, n) \
	ROW(pvalloc, "pvalloc", (size_t n), (n), pvalloc, NULL, n)

/* An allocator that is a layer over libc's calls these. */
#define MC_LIBC_ALLOCATORS(ROW) \
	ROW(libc_malloc, "__libc_malloc", (size_t n), (n), malloc, NULL, n) \
	ROW(libc_calloc, "__libc_calloc", (size_t count, size_t n), (count, n), calloc, NULL, \
	    mc_product(count, n)) \
	ROW(libc_realloc, "__libc_realloc", (void *old, size_t n), (old, n), realloc, old, n) \
	ROW(libc_memalign, "__libc_memalign", (size_t align, size_t n), (align, n), memalign, \
	    NULL, n) \
	ROW(libc_valloc, "__libc_valloc", (size_t n), (n), valloc, NULL, n) \
	ROW(libc_pvalloc, "__libc_pvalloc", (size_t n), (n), pvalloc, NULL, n)

#define MC_OTHER_FREES(ROW) \
	ROW(libc_free, "__libc_free", (void *block), (block)) \
	ROW(free_sized, "free_sized", (void *block, size_t n), (block, n)) \
	ROW(free_aligned_sized, "free_aligned_sized", (void *block, size_t align, size_t n), \
	    (block, align, n))

#define MC_NEW_FORMS(ROW, id, name) \
	ROW(id, name MC_SIZE_T, (size_t n), (n), new, NULL, n) \
	ROW(id##_nothrow, name MC_SIZE_T MC_NOTHROW_T, (size_t n, const void *nothrow), \
	    (n, nothrow), new, NULL, n) \
	ROW(id##_aligned, name MC_SIZE_T MC_ALIGN_T, (size_t n, size_t align), (n, align), new, \
	    NULL, n) \
	ROW(id##_aligned_nothrow, name MC_SIZE_T MC_ALIGN_T MC_NOTHROW_T, \
	    (size_t n, size_t align, const void *nothrow), (n, align, nothrow), new, NULL, n)

#define MC_DELETE_FORMS(ROW, id, name) \
	ROW(id, name, (void *block), (block)) \
	ROW(id##_sized, name MC_SIZE_T, (void *block, size_t n), (block, n)) \
	ROW(id##_nothrow, name MC_NOTHROW_T, (void *block, const void *nothrow), (block, nothrow)) \
	ROW(id##_aligned, name MC_ALIGN_T, (void *block, size_t align), (block, align)) \
	ROW(id##_sized_aligned, name MC_SIZE_T MC_ALIGN_T, (void *block, size_t n, size_t align), \
	    (block, n, align)) \
	ROW(id##_aligned_nothrow, name MC_ALIGN_T MC_NOTHROW_T, \
	    (void *block, size_t align, const void *nothrow), (block, align, nothrow))

#define MC_NEWS(ROW) MC_NEW_FORMS(ROW, new, "_Znw") MC_NEW_FORMS(ROW, new_array, "_Zna")
#define MC_DELETES(ROW) \
	MC_DELETE_FORMS(ROW, delete, "_ZdlPv") MC_DELETE_FORMS(ROW, delete_array, "_ZdaPv")

#define MC_POSIX_MEMALIGN_PARAMETERS (void **result, size_t align, size_t n)
/* clang-format on */

/* The addresses of the hooks, which need no wrapper in front of them. */
extern struct memcaller_hooks {
	uintptr_t start, size;
} memcaller_hooks MC_EXPORT;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists */
#define MC_BOUND(type, id, parameters)                                                    \
	MC_EXPORT type memcaller_bound_##id(MC_UNWRAP parameters, type(*real) parameters, \
					    const struct mc_regs *frame)

/* It is weak, so that a program's own wrapper takes its place. */
#define MC_DEFINE_WRAP(type, id, symbol, parameters, arguments)                                  \
	MC_BOUND(type, id, parameters);                                                          \
	type real_##id parameters __asm__("__real_" symbol) MC_EXPORT;                           \
	type wrap_##id parameters __asm__("__wrap_" symbol)                                      \
		__attribute__((weak, alias("memcaller_wrap_" #id)));                             \
                                                                                                 \
	static MC_NOINLINE type memcaller_wrap_built_in_##id(MC_UNWRAP parameters, uintptr_t pc, \
							     uintptr_t sp, uintptr_t fp)         \
	{                                                                                        \
		return memcaller_bound_##id(MC_UNWRAP arguments, real_##id,                      \
					    &(struct mc_regs){ pc, sp, fp });                    \
	}                                                                                        \
                                                                                                 \
	static __attribute__((used)) type memcaller_wrap_##id parameters                         \
	{                                                                                        \
		if ((uintptr_t)real_##id - memcaller_hooks.start < memcaller_hooks.size)         \
			return real_##id arguments;                                              \
		return memcaller_wrap_built_in_##id(MC_UNWRAP arguments,                         \
						    MC_FRAME_WORDS(MC_CALLER_FRAME()));          \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

#define MC_WRAP_ALLOCATOR(id, symbol, parameters, arguments, ...) \
	MC_DEFINE_WRAP(void *, id, symbol, parameters, arguments)
#define MC_WRAP_RELEASER(...) MC_DEFINE_WRAP(void, __VA_ARGS__)

#endif /* MC_SHIM_HEAP_TABLE_H */
