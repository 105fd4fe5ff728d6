/* SPDX-License-Identifier: MIT */
/* The input is a segment that starts with an index of four entries. */
#include <assert.h>

#include "unwind/module.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mc_cfi_section segment = { { data, size }, 0x10000, false };
	struct mc_cfi_row row;

	for (uintptr_t address = 0; address <= 0x20000; address += 0x8000) {
		if (mc_exidx_row(&segment, segment.address, 32, address, &row))
			assert(row.cfa_column < 16 && row.return_column < MC_COLUMNS);
	}
	return 0;
}
