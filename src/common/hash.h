/* SPDX-License-Identifier: MIT */
#ifndef MC_COMMON_HASH_H
#define MC_COMMON_HASH_H

#include "base/bytes.h"

static inline uint64_t mc_hash_pointer(uint64_t hash, const void *pointer)
{
	return mc_mix(hash, (uintptr_t)pointer);
}

static inline uint64_t mc_hash_bytes(const void *bytes, size_t size)
{
	uint64_t hash = 0, word, rest = 0;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		__builtin_memcpy(&word, bytes, sizeof(word));
		hash = mc_mix(hash, word);
	}
	__builtin_memcpy(&rest, bytes, size);
	return mc_mix(hash, rest);
}

/* Defines hash_NAME() and same_NAME() for a key that is a struct's first bytes, with no padding. */
#define MC_DEFINE_KEY(name, size)                            \
	static unsigned int hash_##name(const void *key)     \
	{                                                    \
		return mc_hash_bytes(key, size);             \
	}                                                    \
	static int same_##name(const void *a, const void *b) \
	{                                                    \
		return !__builtin_memcmp(a, b, size);        \
	}

#endif /* MC_COMMON_HASH_H */
