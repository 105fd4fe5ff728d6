// SPDX-License-Identifier: MIT
/*
 * symbolize PATH BUILD-ID [SYSROOT [DEBUG-PATH]]
 *
 * Reads hexadecimal ELF addresses, one a line. Prints a line for each frame, with tabs between the
 * address, function, file, line and whether it is artificial. Warnings go to standard error.
 */
#include <inttypes.h>
#include <stdio.h>

#include "symbols/symbols.h"

int main(int argc, char **argv)
{
	struct mc_options options = { .sysroot = argc > 3 ? argv[3] : NULL,
				      .debug_path = argc > 4 ? argv[4] : NULL };
	struct mc_module module = { .path = argv[1] };
	struct mc_symbolizer *symbolizer;
	struct mc_binary *binary;
	const struct mc_warnings *warnings;
	uint64_t address;

	if (argc < 3)
		return 2;
	module.build_id = *argv[2] ? argv[2] : NULL;
	symbolizer = mc_symbolizer_new(&options);
	binary = mc_symbolizer_binary(symbolizer, &module);
	while (scanf("%" SCNx64, &address) == 1) {
		const GArray *frames = mc_binary_lookup(binary, address);

		mc_for_each_item(const struct mc_source_frame, frame, frames)
			printf("%" PRIx64 "\t%s\t%s\t%u\t%d\n", address, frame->function ?: "",
			       frame->file ?: "", frame->line, frame->artificial);
	}
	warnings = mc_symbolizer_warnings(symbolizer);
	for (size_t i = 0; i < warnings->count; i++)
		fprintf(stderr, "%s\n", warnings->items[i].text);
	mc_symbolizer_free(symbolizer);
	return 0;
}
