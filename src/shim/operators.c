/* SPDX-License-Identifier: MIT */
/*
 * C++'s new and delete. They need hooks of their own, because jemalloc's and tcmalloc's don't go
 * through malloc. In a C program they are withdrawn, so a C++ plugin gets the ones that it would
 * get alone, and is seen by its calls of malloc.
 */

#include <stdlib.h>

#include "shim/heap.h"

MC_NEWS(MC_FRONT_ALLOCATOR)
MC_NEWS(MC_BOUND_ALLOCATOR)
MC_NEWS(MC_HOOK_ALLOCATOR)
MC_DELETES(MC_FRONT_RELEASER)
MC_DELETES(MC_BOUND_RELEASER)
MC_DELETES(MC_HOOK_RELEASER)
