/* SPDX-License-Identifier: MIT */
/*
 * The module map: each program or library that a stack has passed through.
 *
 * Invariants:
 *
 * 1. It is an RCU list that is never reclaimed. A module is whole before compare-and-swap puts it
 *    at the head, so readers need no lock, and writers no grace period, which neither a signal
 *    handler nor a forked child could wait for.
 * 2. At most one module that covers an address has a link_map. One that takes another's addresses
 *    has a greater generation. A library that is loaded again in its old place keeps its entry.
 * 3. An unload raises the process's epoch before the addresses can be used again.
 */
#ifndef MC_RUNTIME_MODULES_H
#define MC_RUNTIME_MODULES_H

#include "runtime/thread-ctx.h"

struct mc_loaded_module {
	struct mc_loaded_module *next;
	const struct link_map *link_map; /* NULL while it is unloaded */
	uint32_t announced_in;		 /* an image's serial */
	bool replaced;			 /* another module has had some of its addresses since */
	struct mc_module_facts identity;
	struct mc_unwind_tables tables;
	char path[];
};

/* Rises whenever a module is added. */
extern uint32_t mc_modules_version MC_HIDDEN;

/* Finds or adds the module, and tells the collector of it. The context must be entered. */
struct mc_loaded_module *mc_module_at(struct mc_thread_ctx *ctx, uintptr_t address);

struct mc_loaded_module *mc_modules_first(void);

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument */
#define for_each_module(module)                                            \
	for (struct mc_loaded_module *module = mc_modules_first(); module; \
	     module = mc_load_acquire(&module->next))
/* NOLINTEND(bugprone-macro-parentheses) */

/* All the addresses of the module that holds this one, without adding it to the map. */
struct mc_range mc_module_range(const void *address);

/* Notices libraries that have been unloaded. */
void mc_modules_recheck(void);

/* The loader frees a library's link_map before it lets another take the addresses. */
void mc_modules_loader_frees(const void *block);

#endif /* MC_RUNTIME_MODULES_H */
