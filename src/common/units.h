/* SPDX-License-Identifier: MIT */
/* Numbers for people, the same in every locale. */
#ifndef MC_COMMON_UNITS_H
#define MC_COMMON_UNITS_H

#include <stdint.h>

/* Returned by value, so that mc_bytes(n).text can be an argument of printf. */
struct mc_number {
	char text[32];
};

struct mc_number mc_count(uint64_t count);		/* 52,200 */
struct mc_number mc_bytes(uint64_t bytes);		/* 232.8 MiB */
struct mc_number mc_size(uint64_t bytes);		/* 16 KiB: the same, less any ".0" */
struct mc_number mc_duration(uint64_t nanoseconds);	/* 11 ms */
struct mc_number mc_percent(double part, double whole); /* 85.9% */

/* "s" unless the count is 1. */
const char *mc_plural(uint64_t count);

#endif /* MC_COMMON_UNITS_H */
