// SPDX-License-Identifier: MIT
/* The input is a .debug_line section, and doubles as the string sections. */
#include "symbols/debug-info.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct mc_cursor input = { data, size, .big_endian = size && !data[0] };
	struct mc_line_sections sections = {
		.line = input,
		.line_str = input,
		.str = input,
		.strings = g_string_chunk_new(256),
	};
	struct mc_lines *lines = mc_lines_read(&sections, 0, "/build");

	for (uint64_t i = 0; i < 64; i++) {
		unsigned int line;

		mc_lines_file(lines, i);
		if (!mc_lines_find(lines, i * 97, &line))
			g_assert_cmpuint(line, ==, 0);
	}
	mc_lines_free(lines);
	g_string_chunk_free(sections.strings);
	return 0;
}
