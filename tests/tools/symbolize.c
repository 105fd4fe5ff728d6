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
	struct mc_symbolizer_options options = { argc > 3 ? argv[3] : NULL,
						 argc > 4 ? argv[4] : NULL };
	uint8_t id[64];
	struct mc_module_identity identity = { .path = argv[1], .build_id = id };
	struct mc_symbolizer *symbolizer;
	struct mc_binary *binary;
	const GPtrArray *warnings;
	uint64_t address;

	if (argc < 3)
		return 2;
	for (const char *at = argv[2]; at[0] && at[1] && identity.build_id_size < sizeof(id);
	     at += 2)
		id[identity.build_id_size++] =
			g_ascii_xdigit_value(at[0]) * 16 + g_ascii_xdigit_value(at[1]);
	symbolizer = mc_symbolizer_new(&options);
	binary = mc_symbolizer_binary(symbolizer, &identity);
	while (scanf("%" SCNx64, &address) == 1) {
		const struct mc_source_frame *frames;
		size_t count = mc_binary_lookup(binary, address, &frames);

		for (size_t i = 0; i < count; i++)
			printf("%" PRIx64 "\t%s\t%s\t%u\t%d\n", address, frames[i].function ?: "",
			       frames[i].file ?: "", frames[i].line, frames[i].artificial);
	}
	warnings = mc_symbolizer_warnings(symbolizer);
	for (size_t i = 0; i < warnings->len; i++)
		fprintf(stderr, "%s\n", (char *)warnings->pdata[i]);
	mc_symbolizer_free(symbolizer);
	return 0;
}
