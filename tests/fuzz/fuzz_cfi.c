/* SPDX-License-Identifier: MIT */
/* The input is an .eh_frame, a .debug_frame, an .eh_frame_hdr and an expression, each in turn. */
#include <assert.h>

#include "unwind/cfi.h"

static bool get_register(void *context, unsigned int column, uintptr_t *value)
{
	(void)context;
	*value = 0x1000 * column;
	return column < MC_COLUMNS;
}

static bool get_word(void *context, uintptr_t address, uintptr_t *value)
{
	(void)context;
	*value = ~address;
	return address % 2 == 0;
}

static void evaluate(struct mc_bytes expression)
{
	struct mc_expression_inputs inputs = { get_register, get_word, NULL };
	uintptr_t value = 1;

	mc_evaluate(expression, &inputs, &value, &value);
}

static void check_rule(const struct mc_cfi_row *row, const struct mc_rule *rule)
{
	if (rule->how == MC_AT_EXPRESSION || rule->how == MC_IS_EXPRESSION)
		evaluate((struct mc_bytes){ row->expressions + rule->value, rule->size });
}

static void read_entries(const struct mc_cfi_section *section)
{
	static struct mc_cfi_scratch scratch;
	size_t offset = 0;

	scratch.module++;
	do {
		struct mc_fde fde;
		struct mc_cfi_row row;

		/* A long program goes on from the first of these to the second. */
		if (mc_fde_read(section, offset, &fde) &&
		    mc_fde_row(section, &fde, fde.start, &row, &scratch) &&
		    mc_fde_row(section, &fde, fde.start + fde.size - 1, &row, &scratch)) {
			assert(row.return_column < MC_COLUMNS);
			check_rule(&row, &row.cfa);
			for (unsigned int column = 0; column < MC_COLUMNS; column++)
				check_rule(&row, &row.rules[column]);
		}
		offset = mc_cfi_next(section, offset);
	} while (offset);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mc_cfi_section section = { { data, size }, 0x10000, false };
	uintptr_t eh_frame, entry;

	read_entries(&section);
	mc_eh_frame_search(&section, 0x11000, &eh_frame, &entry);
	section.is_debug_frame = true;
	read_entries(&section);
	evaluate(section.bytes);
	return 0;
}
