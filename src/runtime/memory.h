/* SPDX-License-Identifier: MIT */
/* The runtime's private mappings; mc_map_private() makes them. */
#ifndef MC_RUNTIME_MEMORY_H
#define MC_RUNTIME_MEMORY_H

#include <stdint.h>

#include "base/pool.h"

/* A page that lasts for good, and that a forked child finds zeroed where the kernel can do so. */
void *mc_map_wiped_on_fork(void);

/* A few zeroed bytes that last for good, through forks too. Any thread may ask. */
void *mc_take_lasting(size_t size);

/* In a forked child, which starts afresh. */
void mc_memory_after_fork(void);

#endif /* MC_RUNTIME_MEMORY_H */
