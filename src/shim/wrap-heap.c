/* SPDX-License-Identifier: MIT */
#include "shim/heap-table.h"

/* The flags ask for this, so that the wrappers are linked even if they come before the objects. */
const char memcaller_wrappers;

MC_ALLOCATORS(MC_WRAP_ALLOCATOR)
MC_WRAP_RELEASER(free, "free", (void *block), (block))
MC_DEFINE_WRAP(int, posix_memalign, "posix_memalign", MC_POSIX_MEMALIGN_PARAMETERS,
	       (result, align, n))
