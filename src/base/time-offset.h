/* SPDX-License-Identifier: MIT */
/* How far a time namespace sets CLOCK_MONOTONIC ahead of the kernel's, which perf_event uses. */
#ifndef MC_BASE_TIME_OFFSET_H
#define MC_BASE_TIME_OFFSET_H

#include <stdbool.h>
#include <stdint.h>

#define MC_TIME_OFFSETS "/proc/self/timens_offsets"

/* The file starts "monotonic SECONDS NANOSECONDS". This runs inside hooks, so it calls nothing. */
static inline int64_t mc_time_offset_ns(const char *text)
{
	int64_t numbers[2] = { 0 };
	bool negative = false;

	while (*text && *text != ' ')
		text++;
	for (int i = 0; i < 2; i++) {
		for (; *text == ' ' || *text == '-'; text++)
			negative |= *text == '-';
		for (; *text >= '0' && *text <= '9'; text++)
			numbers[i] = numbers[i] * 10 + *text - '0';
	}
	return (negative ? -numbers[0] : numbers[0]) * 1000000000 + numbers[1];
}

#endif /* MC_BASE_TIME_OFFSET_H */
