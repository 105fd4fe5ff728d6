/* SPDX-License-Identifier: MIT */
#ifndef MC_BASE_BUILD_ID_H
#define MC_BASE_BUILD_ID_H

#include <elf.h>

#include "base/cursor.h"

/* Finds the build id in an ELF segment of notes that has this p_align. Empty if there is none. */
static inline struct mc_cursor mc_build_id_in(struct mc_cursor notes, uint64_t alignment)
{
	uint64_t mask = alignment == 8 ? 7 : 3;

	while (notes.left) {
		uint64_t name_size = mc_cursor_number(&notes, 4),
			 size = mc_cursor_number(&notes, 4);
		uint64_t type = mc_cursor_number(&notes, 4);
		struct mc_cursor name =
			mc_cursor_take(&notes, name_size + (-(12 + name_size) & mask));
		struct mc_cursor value = mc_cursor_take(&notes, size);

		if (type == NT_GNU_BUILD_ID && name_size == sizeof("GNU") && !value.failed &&
		    mc_native_u32(name.next) == mc_native_u32("GNU"))
			return value;
		mc_cursor_take(&notes, -size & mask);
	}
	return notes;
}

#endif /* MC_BASE_BUILD_ID_H */
