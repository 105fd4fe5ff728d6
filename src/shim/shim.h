/* SPDX-License-Identifier: MIT */
/* What the files of hooks ask of each other. */
#ifndef MC_SHIM_SHIM_H
#define MC_SHIM_SHIM_H

#include <link.h>

#include "ops.h"
#include "shim/hook.h"

/* From a constructor: loads the tracer. */
void mc_bring_tracer(void);

/*
 * Ends per-call events for good, before something that the tracer can't live with. Unless the
 * program uses the tracer too, its threads and descriptors go. Returns whether any thread did.
 */
bool mc_dismiss_tracer(void);

bool mc_is_tracer_stack(uintptr_t start, uintptr_t end);

/* Once the tracer has stopped for good. */
void mc_close_tracer_descriptors(void);

/* Before the tracer starts a thread: from then on we hear of each descriptor that it gets or
 * closes. */
void mc_claim_tracer_descriptors(void);

/* A filter outlasts exec, where the next runtime knows nothing of it. */
bool mc_sandbox_would_kill_runtime(void);

/*
 * Whether the program runs on musl, whose loader ends it if it can't preload us. With "search", a
 * bare name is looked for in PATH. Safe in a child of vfork.
 */
bool mc_runs_on_musl(const char *program, bool search);

/* Whether the module was loaded before ours. */
bool mc_precedes_us(const struct link_map *module);

/* Finds each hook's real function. It writes to no module, so it can run at any time. */
void mc_bind_real_functions(void);

/* The next three need every module to be relocated. */

/* Binds our own calls straight to libc, past any sanitizer or preload. */
void mc_bind_own_imports(void);

/*
 * Hides the hooks that have no real function: the program must find what it would alone. If we came
 * with a plugin, any but libc's may be that plugin's own, and be unloaded with it.
 */
void mc_withdraw_hooks(bool all_but_libcs);

/* Wins the calls that the loader's search order doesn't give us. It hides libc's symbols. */
void mc_bind_hooks(void);

/* Replaces the entries of libc's own functions with jumps to ours. */
struct mc_patch {
	const char *name;
	void *replacement;
	void *entry;
	void *original; /* runs libc's function after all; NULL where the replacement needn't */
	enum mc_op op;
	bool cancellable;
} __attribute__((aligned(8 * sizeof(void *))));

/* Begins a replacement. Without an original, it must do all that libc's function does. */
#define MC_PATCH(type, id, patch_op, is_cancellable, parameters)                     \
	static type patched_##id parameters;                                         \
	static struct mc_patch patch_##id __attribute__((                            \
		used, section("mc_patches"))) = { .name = #id,                       \
						  .replacement = patched_##id,       \
						  .op = (patch_op),                  \
						  .cancellable = (is_cancellable) }; \
	static type patched_##id parameters

/* For the kinds that are tracked, while there is one thread. Returns whether all were patched. */
bool mc_patch_libc(void);

#endif /* MC_SHIM_SHIM_H */
