/* SPDX-License-Identifier: MIT */
/*
 * Where small blocks are many or busy, they are kept in a shadow: one word for each 32 bytes of
 * address space, with a block's row, its size and which half it starts in.
 */
#ifndef MC_RUNTIME_SHADOW_H
#define MC_RUNTIME_SHADOW_H

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"
#include "base/log.h"

#define MC_SHADOW_SPAN 32
#define MC_SHADOW_HALF (MC_SHADOW_SPAN / 2)
#define MC_SHADOW_SIZE_BITS 9
#define MC_SHADOW_ROW_SHIFT (MC_SHADOW_SIZE_BITS + 1)

struct mc_heap_block {
	uint64_t size;
	uint32_t row; /* 0 for no block */
};

MC_INLINE bool mc_shadow_fits(uintptr_t address, struct mc_heap_block block)
{
	return !(address % MC_SHADOW_HALF | block.size >> MC_SHADOW_SIZE_BITS |
		 block.row >> (32 - MC_SHADOW_ROW_SHIFT)) &&
	       address % MC_SHADOW_SPAN + block.size > MC_SHADOW_HALF;
}

MC_INLINE uint32_t mc_shadow_encode(uintptr_t address, struct mc_heap_block block)
{
	mc_assert(block.row && mc_shadow_fits(address, block));
	return block.row << MC_SHADOW_ROW_SHIFT | (uint32_t)block.size << 1 |
	       address / MC_SHADOW_HALF % 2;
}

/* Whether the word's block starts at this address, and isn't a neighbour. */
MC_INLINE bool mc_shadow_holds(uint32_t word, uintptr_t address)
{
	return word && (uintptr_t)(word % 2) * MC_SHADOW_HALF == address % MC_SHADOW_SPAN;
}

MC_INLINE struct mc_heap_block mc_shadow_decode(uint32_t word)
{
	return (struct mc_heap_block){ (word >> 1) % (1 << MC_SHADOW_SIZE_BITS),
				       word >> MC_SHADOW_ROW_SHIFT };
}

#endif /* MC_RUNTIME_SHADOW_H */
