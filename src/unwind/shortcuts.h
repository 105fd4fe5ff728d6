/* SPDX-License-Identifier: MIT */
/*
 * What a walker remembers of each address's row. Nearly every row comes down to three offsets.
 *
 * The table starts at one page and moves to a larger one as it fills, so that a short process
 * touches little memory. When the largest fills, it is emptied.
 */
#ifndef MC_UNWIND_SHORTCUTS_H
#define MC_UNWIND_SHORTCUTS_H

#include "unwind/cfi.h"

enum mc_shortcut_kind {
	MC_FROM_SP,
	MC_FROM_FP,
	MC_NO_SHORTCUT, /* the whole row is needed */
};

struct mc_shortcut {
	uintptr_t frame; /* as a stack stores it; 0 in a free place */
	int32_t cfa_offset;
	int32_t return_offset;
	int32_t fp_offset;
	uint32_t generation;
	uint32_t serial;
	uint8_t verdict;
	uint8_t kind;
	bool saves_fp;
};

#define MC_FEWEST_SHORTCUTS 128
#define MC_MOST_SHORTCUTS 8192
/* Two more sizes, for a walker that is given the memory. */
#define MC_ANNEX_SHORTCUTS ((4 + 16) * MC_MOST_SHORTCUTS)

struct mc_shortcuts {
	struct mc_shortcut *table;
	uint32_t size;
	uint32_t used;
	uint32_t largest_size; /* tables beyond this size are still zero */
	struct mc_shortcut *annex;
	struct mc_shortcut places[(4 * MC_MOST_SHORTCUTS - MC_FEWEST_SHORTCUTS) / 3];
};

/* The place that holds the frame, or else a free one. */
static inline struct mc_shortcut *mc_shortcut_place(const struct mc_shortcuts *shortcuts,
						    uintptr_t frame)
{
	for (uint32_t i = (uint32_t)frame * 0x9e3779b1U >> 15;; i++) {
		struct mc_shortcut *place = &shortcuts->table[i & (shortcuts->size - 1)];

		if (place->frame == frame || !place->frame)
			return place;
	}
}

/* Also sets up a zeroed table. */
void mc_shortcuts_clear(struct mc_shortcuts *shortcuts);

struct mc_shortcut *mc_shortcut_add(struct mc_shortcuts *shortcuts, uintptr_t frame,
				    enum mc_row_status verdict, const struct mc_cfi_row *row);

#endif /* MC_UNWIND_SHORTCUTS_H */
