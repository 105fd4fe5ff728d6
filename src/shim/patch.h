/* SPDX-License-Identifier: MIT */
/* Replaces the entries of libc's own functions with jumps to ours. */
#ifndef MC_SHIM_PATCH_H
#define MC_SHIM_PATCH_H

#include <stdbool.h>

#include "ops.h"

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

#endif /* MC_SHIM_PATCH_H */
