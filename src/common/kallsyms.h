/* SPDX-License-Identifier: MIT */
/* The running kernel's functions. */
#ifndef MC_COMMON_KALLSYMS_H
#define MC_COMMON_KALLSYMS_H

#include <glib.h>
#include <stdint.h>

#define MC_KALLSYMS "/proc/kallsyms"

struct mc_kernel_function {
	uint64_t address;
	const char *name;
	int note; /* for the caller to keep what it has worked out; 0 at first */
};

struct mc_kallsyms;

struct mc_kallsyms *mc_kallsyms_load(const char *path, GError **error);
void mc_kallsyms_free(struct mc_kallsyms *symbols);

/* NULL if no function is at the address. */
struct mc_kernel_function *mc_kallsyms_find(struct mc_kallsyms *symbols, uint64_t address);

/* Where the name is, or 0. */
uint64_t mc_kallsyms_address(const struct mc_kallsyms *symbols, const char *name);

#endif /* MC_COMMON_KALLSYMS_H */
