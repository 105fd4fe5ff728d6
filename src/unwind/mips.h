/* SPDX-License-Identifier: MIT */
/* MIPS code is compiled without unwind tables by default. Addresses here are the file's. */
#ifndef MC_UNWIND_MIPS_H
#define MC_UNWIND_MIPS_H

#include "unwind/cfi.h"

/* The assembler describes each function's frame in .pdr, and strip leaves that section. */
#define MC_PDR_SIZE 32

static inline uintptr_t mc_pdr_start(struct mc_bytes pdr, size_t offset)
{
	return pdr.size - offset < MC_PDR_SIZE ? 0 : mc_number_at(pdr.data + offset, 4);
}

#endif /* MC_UNWIND_MIPS_H */
