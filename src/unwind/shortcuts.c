/* SPDX-License-Identifier: MIT */
#include "unwind/shortcuts.h"

#include "base/bytes.h"

static void use_table(struct mc_shortcuts *shortcuts, struct mc_shortcut *table, uint32_t size)
{
	if (size > shortcuts->largest_size) {
		shortcuts->largest_size = size;
	} else {
		for (uint32_t i = 0; i < size; i++)
			table[i].frame = 0;
	}
	shortcuts->table = table;
	shortcuts->size = size;
	shortcuts->used = 0;
}

void mc_shortcuts_clear(struct mc_shortcuts *shortcuts)
{
	use_table(shortcuts, shortcuts->places, MC_FEWEST_SHORTCUTS);
}

static void make_room(struct mc_shortcuts *shortcuts)
{
	struct mc_shortcut *old = shortcuts->table, *end = old + shortcuts->size;

	if (shortcuts->size == (shortcuts->annex ? 16 : 1) * MC_MOST_SHORTCUTS) {
		use_table(shortcuts, old, shortcuts->size);
		return;
	}
	use_table(shortcuts, shortcuts->size == MC_MOST_SHORTCUTS ? shortcuts->annex : end,
		  4 * shortcuts->size);
	for (; old < end; old++) {
		if (old->frame) {
			mc_copy_bytes(mc_shortcut_place(shortcuts, old->frame), old, sizeof(*old));
			shortcuts->used++;
		}
	}
}

static enum mc_shortcut_kind kind_of(const struct mc_cfi_row *row)
{
	enum mc_how fp = row->rules[MC_ARCH_FP].how;

	if (row->signal || row->cfa.how != MC_IS_OFFSET || mc_row_restores_sp(row) ||
	    row->rules[row->return_column].how != MC_AT_OFFSET ||
	    (fp != MC_UNCHANGED && fp != MC_AT_OFFSET))
		return MC_NO_SHORTCUT;
	if (row->cfa_column == MC_ARCH_SP) {
		bool in_epilogue = fp == MC_AT_OFFSET &&
				   (int64_t)row->cfa.value + row->rules[MC_ARCH_FP].value < 0;

		return in_epilogue ? MC_NO_SHORTCUT : MC_FROM_SP;
	}
	return row->cfa_column == MC_ARCH_FP ? MC_FROM_FP : MC_NO_SHORTCUT;
}

struct mc_shortcut *mc_shortcut_add(struct mc_shortcuts *shortcuts, uintptr_t frame,
				    enum mc_row_status verdict, const struct mc_cfi_row *row)
{
	struct mc_shortcut *shortcut;

	if (shortcuts->used >= shortcuts->size / 4 * 3)
		make_room(shortcuts);
	shortcut = mc_shortcut_place(shortcuts, frame);
	shortcuts->used += !shortcut->frame;
	shortcut->frame = frame;
	shortcut->verdict = verdict;
	shortcut->kind = verdict == MC_HAS_ROW ? kind_of(row) : MC_NO_SHORTCUT;
	if (shortcut->kind != MC_NO_SHORTCUT) {
		shortcut->cfa_offset = row->cfa.value;
		shortcut->return_offset = row->rules[row->return_column].value;
		shortcut->fp_offset = row->rules[MC_ARCH_FP].value;
		shortcut->saves_fp = row->rules[MC_ARCH_FP].how == MC_AT_OFFSET;
	}
	return shortcut;
}
