/* SPDX-License-Identifier: MIT */
/* How to get from one frame's registers to its caller's. Every kind of table is read into this. */
#ifndef MC_UNWIND_ROW_H
#define MC_UNWIND_ROW_H

#include "unwind/walk.h"

enum mc_how {
	MC_UNCHANGED,
	MC_UNDEFINED,
	MC_AT_OFFSET,	  /* saved at the CFA + value */
	MC_IS_OFFSET,	  /* equal to the CFA + value */
	MC_IN_REGISTER,	  /* copied to the column that value names */
	MC_AT_EXPRESSION, /* the expression is the size bytes at the row's expressions + value */
	MC_IS_EXPRESSION,
};

struct mc_rule {
	int32_t value;
	uint16_t size;
	uint8_t how;
};

/* The CFA is the canonical frame address: on most CPUs, the caller's stack pointer. */
struct mc_cfi_row {
	struct mc_rule cfa; /* MC_IS_OFFSET, from cfa_column; or MC_IS_EXPRESSION */
	struct mc_rule rules[MC_COLUMNS];
	const uint8_t *expressions;
	uint8_t cfa_column;
	uint8_t return_column;
	bool signal; /* the caller was interrupted, and made no call */
};

/* Keeps the compiler from turning a loop into memset or memcpy, which would be recorded. */
#define MC_KEEP_LOOP() __asm__ volatile("")

static inline void mc_rule_set(struct mc_rule *rule, enum mc_how how, int32_t value)
{
	rule->value = value;
	rule->size = 0;
	rule->how = how;
}

/* The row of a function that has done nothing yet. */
static inline void mc_row_start(struct mc_cfi_row *row, unsigned int sp, unsigned int return_column)
{
	for (unsigned int column = 0; column < MC_COLUMNS; column++) {
		mc_rule_set(&row->rules[column], MC_UNCHANGED, 0);
		MC_KEEP_LOOP();
	}
	mc_rule_set(&row->cfa, MC_IS_OFFSET, 0);
	row->cfa_column = sp;
	row->return_column = return_column;
	row->signal = false;
}

/* s390x saves its stack pointer in every frame, which tells nothing that the CFA doesn't. */
static inline bool mc_row_restores_sp(const struct mc_cfi_row *row)
{
	enum mc_how how = row->rules[MC_ARCH_SP].how;

	return how != MC_UNCHANGED && how != MC_UNDEFINED && (row->signal || !MC_ARCH_CFA_BIAS);
}

/* The column of a DWARF register, or MC_COLUMNS for one that the walk doesn't follow. */
static inline unsigned int mc_column(uint64_t number)
{
#ifdef MC_ARCH_LINK_NUMBER
	if (number == MC_ARCH_LINK_NUMBER)
		return MC_LINK;
#endif
#ifdef MC_ARCH_PC_NUMBER
	if (number == MC_ARCH_PC_NUMBER)
		return MC_PC;
#endif
	return number < MC_ARCH_REGISTERS ? number : MC_COLUMNS;
}

#endif /* MC_UNWIND_ROW_H */
