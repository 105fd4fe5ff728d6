/* SPDX-License-Identifier: MIT */
/*
 * libmemcaller.so, which programs link with. It names the preload as its auxiliary library, so the
 * loader puts that in front of it, and none of this is used. The linker, though, sees no malloc or
 * memcpy of ours, and so chooses the libraries and versions that it would without us.
 */
#pragma GCC visibility push(default)
#define MEMCALLER_DISABLE
#define MEMCALLER_PLAIN extern
#include <memcaller/memcaller.h>
#pragma GCC visibility pop

#include "shim/heap-table.h"

static const int off;

MC_EXPORT const int *memcaller_modes[] = { &off, &off };
struct memcaller_hooks memcaller_hooks;

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument list */
#define PASS_ON(type, id, parameters, arguments) \
	MC_BOUND(type, id, parameters)           \
	{                                        \
		(void)frame;                     \
		return real arguments;           \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

#define ALLOCATOR(id, symbol, parameters, arguments, ...) PASS_ON(void *, id, parameters, arguments)
#define RELEASER(id, symbol, parameters, arguments) PASS_ON(void, id, parameters, arguments)

MC_ALLOCATORS(ALLOCATOR)
MC_NEWS(ALLOCATOR)
MC_DELETES(RELEASER)
RELEASER(free, "free", (void *block), (block))
PASS_ON(int, posix_memalign, MC_POSIX_MEMALIGN_PARAMETERS, (result, align, n))
