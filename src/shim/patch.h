/* SPDX-License-Identifier: MIT */
/* Replaces the entries of libc's own functions with jumps to ours. */
#ifndef MC_SHIM_PATCH_H
#define MC_SHIM_PATCH_H

#include <stdbool.h>

#include "runtime/ops.h"

struct mc_patch {
	const char *name;
	void *replacement;
	void *entry;
	enum mc_op op;
} __attribute__((aligned(4 * sizeof(void *))));

/* Begins a replacement. It must do all that libc's function does, which will never run again. */
#define MC_PATCH(type, id, patch_op, parameters)                                           \
	static type patched_##id parameters;                                               \
	static struct mc_patch patch_##id __attribute__((used, section("mc_patches"))) = { \
		.name = #id, .replacement = patched_##id, .op = (patch_op)                 \
	};                                                                                 \
	static type patched_##id parameters

/* For the kinds that are tracked, while there is one thread. Returns whether all were patched. */
bool mc_patch_libc(void);

#endif /* MC_SHIM_PATCH_H */
