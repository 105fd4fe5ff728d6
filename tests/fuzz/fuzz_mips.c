/* SPDX-License-Identifier: MIT */
/* The input is a .pdr record and then code, which is unwound from each instruction. */
#include <assert.h>

#include "unwind/mips.h"

static const uint8_t *find_record(void *record, uintptr_t address)
{
	uintptr_t start = mc_native_u32(record);

	return start && start <= address ? record : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mc_mips_module module = { .find_record = find_record, .context = (void *)data };
	struct mc_cfi_row row;

	if (size < MC_PDR_SIZE)
		return 0;
	module.code.bytes = (struct mc_bytes){ data + MC_PDR_SIZE, size - MC_PDR_SIZE };
	for (uintptr_t pc = 0; pc < size && pc < 256; pc += 4) {
		if (mc_mips_row(&module, pc, pc % 16 == 0, &row))
			assert(row.cfa_column == MC_MIPS_SP || row.cfa_column == MC_MIPS_FP);
	}
	return 0;
}
