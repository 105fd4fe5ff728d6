/* SPDX-License-Identifier: MIT */
/* The ARM EHABI's unwind tables: .ARM.exidx and .ARM.extab. */
#ifndef MC_UNWIND_EXIDX_H
#define MC_UNWIND_EXIDX_H

#include "unwind/cfi.h"

/*
 * The segment holds both tables, and the index lies at index_address in it. The row describes the
 * function's body: it is wrong inside a prologue or an epilogue.
 */
bool mc_exidx_row(const struct mc_cfi_section *segment, uintptr_t index_address, size_t index_size,
		  uintptr_t address, struct mc_cfi_row *row);

#endif /* MC_UNWIND_EXIDX_H */
