/* SPDX-License-Identifier: MIT */
#ifndef MC_COMMON_HASH_H
#define MC_COMMON_HASH_H

#include <stdint.h>

/* Adds a word to a hash. Every bit of the word reaches the low half, which GHashTable takes. */
static inline uint64_t mc_hash(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static inline uint64_t mc_hash_pointer(uint64_t hash, const void *pointer)
{
	return mc_hash(hash, (uintptr_t)pointer);
}

#endif /* MC_COMMON_HASH_H */
