/* SPDX-License-Identifier: MIT */
/* How a hook is declared, finds the function that it stands in for, and starts the runtime. */
#ifndef MC_SHIM_HOOK_H
#define MC_SHIM_HOOK_H

#include "runtime/call.h"

struct mc_real {
	void *function;
	const char *name;
	bool patched; /* its entry jumps to a hook */
	bool in_libc; /* known only when sampling */
} __attribute__((aligned(4 * sizeof(void *))));

/* Each of these in the section is resolved at the start: a later dlsym() would reset dlerror(). */
/* NOLINTBEGIN(bugprone-macro-parentheses): an attribute takes none */
#define MC_DECLARE_REAL(id, symbol, section_name) \
	static struct mc_real real_##id           \
		__attribute__((used, section(section_name))) = { .name = symbol }
/* NOLINTEND(bugprone-macro-parentheses) */

extern struct mc_real __start_mc_functions[] MC_HIDDEN, __stop_mc_functions[] MC_HIDDEN;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument */
#define for_each_real(real) \
	for (struct mc_real *real = __start_mc_functions; real < __stop_mc_functions; real++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define MC_REAL(id) ((__typeof__(hook_##id) *)real_##id.function)

#define MC_DECLARE_HOOK(type, id, symbol, parameters) \
	MC_EXPORT type hook_##id parameters __asm__(symbol)

/* Begins a function that takes the place of libc's in the whole process. */
#define MC_INTERPOSE(type, name, parameters)            \
	MC_DECLARE_REAL(name, #name, "mc_functions");   \
	MC_DECLARE_HOOK(type, name, #name, parameters); \
	type hook_##name parameters

/* Begins a function that the linker's --wrap binds to, as does everyone when it is preloaded. */
#define MC_HOOK(type, name, parameters)                           \
	MC_DECLARE_REAL(name, #name, "mc_functions");             \
	MC_DECLARE_HOOK(type, name, "__wrap_" #name, parameters); \
	MC_PRELOADED_ALIAS(name)                                  \
	type hook_##name parameters

#ifdef MC_PRELOAD
#define MC_PRELOADED_ALIAS(name)                                          \
	MC_EXPORT __typeof__(hook_##name) preloaded_##name __asm__(#name) \
		__attribute__((alias("__wrap_" #name)));
#else
#define MC_PRELOADED_ALIAS(name)
#endif

/* Other libraries' constructors run before ours, so the first hook to be called does this. */
void mc_shim_start(void);

/* Also makes sure that the real functions are known. */
MC_INLINE enum mc_mode mc_shim_mode(unsigned int event)
{
	enum mc_mode mode = mc_gate(event);

	if (unlikely(mode == MC_MODE_UNSTARTED)) {
		mc_shim_start();
		mode = mc_gate(event);
		if (mode == MC_MODE_UNSTARTED)
			mode = MC_MODE_OFF;
	}
	return mode;
}

/* In the preload alone. */
void mc_operators_resolve(void) __attribute__((weak));

#endif /* MC_SHIM_HOOK_H */
