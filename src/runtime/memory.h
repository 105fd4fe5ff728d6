/* SPDX-License-Identifier: MIT */
/* The runtime's private mappings; mc_map_private() makes them. */
#ifndef MC_RUNTIME_MEMORY_H
#define MC_RUNTIME_MEMORY_H

#include "base/pool.h"
#include "runtime/state.h"

/* A page that lasts for good, and that a forked child finds zeroed where the kernel can do so. */
void *mc_map_wiped_on_fork(void);

/* Zeroed pages that last for good, through forks too. */
void *mc_map_lasting(size_t size);

/* A few such bytes. Any thread may ask. */
void *mc_take_lasting(size_t size);

/* Sets memory aside, for when mapping more will be forbidden. */
void mc_memory_reserve(size_t size);

/* The lowest of our large mappings that ends above the address. Its size is 0 if there is none. */
struct mc_range mc_own_memory_from(uintptr_t address);

/* In a forked child, which starts afresh. */
void mc_memory_after_fork(void);

#endif /* MC_RUNTIME_MEMORY_H */
