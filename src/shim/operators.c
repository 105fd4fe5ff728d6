/* SPDX-License-Identifier: MIT */
/*
 * C++'s new and delete, for the preload. They must be wrapped themselves, because jemalloc's and
 * tcmalloc's don't go through malloc.
 *
 * A C program has no real ones, yet a C++ plugin that it loads later binds to ours. Then we do what
 * the standard ones do, and look for the plugin's C++ library only when memory runs out.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "runtime/dynamic.h"
#include "shim/heap.h"

extern struct mc_real __start_mc_operators[] MC_HIDDEN, __stop_mc_operators[] MC_HIDDEN;

static bool resolved;

/* For the forms that have no such parameter. */
static const size_t align;

void mc_operators_resolve(void)
{
	if (mc_load_acquire(&resolved))
		return;
	/* A dlsym() that fails allocates, and leaves a message for dlerror(). */
	for (struct mc_real *real = __start_mc_operators; real < __stop_mc_operators; real++)
		if (mc_symbol_anywhere(real->name))
			real->function = dlsym(RTLD_NEXT, real->name);
	mc_store_release(&resolved, true);
}

static void *allocate_plainly(size_t size, size_t alignment)
{
	size += !size;
	if (!alignment)
		return malloc(size);
	return size > -alignment ? NULL : aligned_alloc(alignment, MC_ROUND_UP(size, alignment));
}

/* It knows the new-handler, and how to throw. */
static void *late_operator(const struct mc_real *real)
{
	void *function = mc_symbol_anywhere(real->name);

	if (!function)
		abort();
	return function;
}

#define BEGIN_OPERATOR(type, id, symbol, parameters)   \
	MC_DECLARE_REAL(id, symbol, "mc_operators");   \
	MC_DECLARE_HOOK(type, id, symbol, parameters); \
	type hook_##id parameters

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument list */
#define REAL_NEW(id, arguments) \
	(likely(MC_REAL(id)) ? MC_REAL(id) arguments :           \
			       allocate_plainly(n, align) ?:     \
			       ((__typeof__(hook_##id) *)late_operator(&real_##id))arguments)
/* NOLINTEND(bugprone-macro-parentheses) */

#define INTERPOSE_NEW(id, symbol, parameters, arguments, op, old, size)                        \
	BEGIN_OPERATOR(void *, id, symbol, parameters)                                         \
	{                                                                                      \
		if (unlikely(!MC_REAL(id)))                                                    \
			mc_operators_resolve();                                                \
		return MC_ALLOCATE(op, old, size, MC_CALLER_FRAME(), REAL_NEW(id, arguments)); \
	}

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument list */
#define INTERPOSE_DELETE(id, symbol, parameters, arguments)                            \
	BEGIN_OPERATOR(void, id, symbol, parameters)                                   \
	{                                                                              \
		if (unlikely(!MC_REAL(id)))                                            \
			mc_operators_resolve();                                        \
		MC_RELEASE(block, MC_CALLER_FRAME(),                                   \
			   likely(MC_REAL(id)) ? MC_REAL(id) arguments : free(block)); \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

MC_NEWS(INTERPOSE_NEW)
MC_DELETES(INTERPOSE_DELETE)
