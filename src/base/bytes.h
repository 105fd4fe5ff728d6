/* SPDX-License-Identifier: MIT */
/* Copies and hashes for code that runs inside a hook, where memcpy and strcpy are the hooks. */
#ifndef MC_BASE_BYTES_H
#define MC_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MC_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static inline void mc_copy_bytes(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile char *)to)[i] = ((const char *)from)[i];
}

static inline void mc_clear_words(void *memory, size_t size)
{
	for (size_t i = 0; i < size / sizeof(uintptr_t); i++)
		((volatile uintptr_t *)memory)[i] = 0;
}

/* Copies as much of the text as fits, always ends it, and returns the length of the copy. */
static inline size_t mc_copy_text(char *to, const char *from, size_t room)
{
	size_t length = 0;

	for (; length + 1 < room && from[length]; length++)
		to[length] = from[length];
	to[length] = '\0';
	return length;
}

static inline bool mc_same_text(const char *one, const char *other)
{
	while (*one && *one == *other) {
		one++;
		other++;
	}
	return *one == *other;
}

/* Adds a word to a hash. Every bit of the word reaches the low half, which tables take. */
static inline uint64_t mc_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * MC_GOLDEN_RATIO;
	return hash ^ hash >> 32;
}

#endif /* MC_BASE_BYTES_H */
