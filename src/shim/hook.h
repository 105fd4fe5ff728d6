/* SPDX-License-Identifier: MIT */
/* How a hook is declared, finds the function that it stands in for, and starts the runtime. */
#ifndef MC_SHIM_HOOK_H
#define MC_SHIM_HOOK_H

#include "runtime/call.h"

#define MC_DISABLE_VARIABLE "MEMCALLER_DISABLE"

static inline bool mc_means_disabled(const char *value)
{
	return value && *value && !mc_same_text(value, "0");
}

struct mc_hook {
	void *real; /* the next definition after ours; NULL if there is none */
	const char *name;
	void *entry;
	void *(*resolver)(void); /* gives the entry, as an IFUNC symbol must */
	void *front_entry;	 /* for the heap: see bind.c */
	void *displaced;	 /* the definition that the loader preferred to ours, or NULL */
	void *replacement;	 /* for that */
	bool patched;		 /* the real function's entry jumps to a patch */
	bool in_libc;		 /* the real function is libc's */
} __attribute__((aligned(8 * sizeof(void *))));

extern struct mc_hook __start_mc_hooks[] MC_HIDDEN, __stop_mc_hooks[] MC_HIDDEN;

/* NOLINTBEGIN(bugprone-macro-parentheses): they declare their arguments */
#define for_each_hook(hook) \
	for (struct mc_hook *hook = __start_mc_hooks; hook < __stop_mc_hooks; hook++)

#define MC_DEFINE_HOOK(type, id, symbol, parameters, front)                                        \
	static type hook_##id parameters;                                                          \
	MC_EXPORT type exported_##id parameters __asm__(symbol)                                    \
		__attribute__((alias("hook_" #id)));                                               \
	static void *resolve_##id(void)                                                            \
	{                                                                                          \
		return hook_##id;                                                                  \
	}                                                                                          \
	static struct mc_hook about_##id __attribute__((used, section("mc_hooks"))) = {            \
		.name = symbol, .entry = hook_##id, .resolver = resolve_##id, .front_entry = front \
	};                                                                                         \
	static type hook_##id parameters
/* NOLINTEND(bugprone-macro-parentheses) */

/* Begins a function that takes the place of libc's in the whole process. */
#define MC_HOOK(type, name, parameters) MC_DEFINE_HOOK(type, name, #name, parameters, NULL)

#define MC_REAL(id) ((__typeof__(hook_##id) *)about_##id.real)

/* A taken branch would double an idle hook's cost, and is nothing beside a count. */
#define MC_IS_IDLE(mode) __builtin_expect_with_probability((mode) == MC_MODE_OFF, 1, 0.6)

/* Other libraries' constructors run before ours, so the first hook to be called does this. */
void mc_shim_start(void);

/* Starts it too. False if the runtime is switched off, or couldn't start. */
bool mc_shim_is_running(void);

/* Also makes sure that the real functions are known. */
MC_INLINE enum mc_mode mc_shim_mode(unsigned int event)
{
	enum mc_mode mode = mc_mode_of(event);

	if (unlikely(mode == MC_MODE_UNSTARTED)) {
		mc_shim_start();
		mode = mc_mode_of(event);
		if (mode == MC_MODE_UNSTARTED)
			mode = MC_MODE_OFF;
	}
	return mode;
}

#endif /* MC_SHIM_HOOK_H */
