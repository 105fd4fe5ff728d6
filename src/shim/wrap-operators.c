/* SPDX-License-Identifier: MIT */
/* An archive member of its own, so that a C program's link needs no C++ library. */
#include "shim/heap-table.h"

MC_NEWS(MC_WRAP_ALLOCATOR)
MC_DELETES(MC_WRAP_RELEASER)
