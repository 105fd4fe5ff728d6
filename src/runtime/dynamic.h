/* SPDX-License-Identifier: MIT */
/*
 * Finds a function in one loaded library. dlsym() needs a handle for that, and dlopen() allocates,
 * takes the loader's lock and resets dlerror(): none of which a hook may do.
 */
#ifndef MC_RUNTIME_DYNAMIC_H
#define MC_RUNTIME_DYNAMIC_H

#include <link.h>
#include <stdbool.h>

/* The loaded module that holds the address, or NULL. */
struct link_map *mc_link_map_at(const void *address);

/* Returns the default version of a plain function or variable, or NULL. */
void *mc_symbol_in(const struct link_map *module, const char *name);

void *mc_libc_symbol(const char *name);

bool mc_is_own_library(const struct link_map *module);

/* The preload and libmemcaller each hold a runtime. Calls bind to the one loaded first. */
bool mc_is_first_runtime(void);

/*
 * Whether a module that comes before the preload defines the name, and so takes its calls. A
 * program that is linked with libmemcaller has other ways to report them.
 */
bool mc_is_overridden(const char *name);

/* Looks in every module but memcaller's own, in the order they were loaded. */
void *mc_symbol_anywhere(const char *name);

#endif /* MC_RUNTIME_DYNAMIC_H */
