/* SPDX-License-Identifier: MIT */
/* Puts the hooks between the program and the functions that it would have called without us. */
#ifndef MC_SHIM_BIND_H
#define MC_SHIM_BIND_H

#include <link.h>
#include <stdbool.h>

/* Whether the module was loaded before ours. */
bool mc_precedes_us(const struct link_map *module);

/* Finds each hook's real function. It writes to no module, so it can run at any time. */
void mc_bind_real_functions(void);

/* The rest need every module to be relocated. */

/* Binds our own calls straight to libc, past any sanitizer or preload. */
void mc_bind_own_imports(void);

/*
 * Hides the hooks that have no real function: the program must find what it would alone. If we came
 * with a plugin, any but libc's may be that plugin's own, and be unloaded with it.
 */
void mc_withdraw_hooks(bool all_but_libcs);

/* Wins the calls that the loader's search order doesn't give us. It hides libc's symbols. */
void mc_bind_hooks(void);

#endif /* MC_SHIM_BIND_H */
