/* SPDX-License-Identifier: MIT */
/* The input is an ELF file, through which a made-up stack is walked from many addresses. */
#include <assert.h>
#include <stdlib.h>

#include "unwind/sample.h"

#define CODE 0x400000
#define STACK 0x800000

static struct mc_unwind_tables *find(void *tables, uintptr_t address)
{
	return address < STACK ? tables : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint8_t columns[] = { MC_ARCH_SAMPLE_ORDER };
	static struct mc_unwind_tables tables;
	static struct mc_walker *walker;
	uint64_t registers[MC_COUNT(columns)];
	uintptr_t stack[64], frames[16];
	struct mc_stack_sample sample = { registers, stack, sizeof(stack) };
	struct mc_walk walk = { .frames = frames, .max_depth = MC_COUNT(frames) };

	if (!walker)
		walker = mc_walker_init(calloc(1, mc_walker_size()), find, &tables);
	if (!mc_unwind_tables_from_image(&tables, (struct mc_bytes){ data, size }, CODE, 0))
		return 0;
	for (size_t i = 0; i < MC_COUNT(stack); i++)
		stack[i] = i % 4 ? CODE + 37 * i : STACK + 8 * i + 32;
	for (uintptr_t pc = CODE; pc < CODE + 2048; pc += 61) {
		for (size_t i = 0; i < MC_COUNT(columns); i++)
			registers[i] = columns[i] == MC_PC ? pc : STACK;
		mc_walk_sample(walker, &sample, &walk);
		assert(walk.depth >= 1 && walk.depth <= walk.max_depth);
	}
	mc_unwind_tables_release(&tables);
	return 0;
}
