/* SPDX-License-Identifier: MIT */
/* DWARF call frame information: .eh_frame and .debug_frame. Addresses here are the file's. */
#ifndef MC_UNWIND_CFI_H
#define MC_UNWIND_CFI_H

#include "unwind/row.h"

struct mc_cfi_section {
	struct mc_bytes bytes;
	uintptr_t address;
	bool is_debug_frame;
};

/* One function's entry, with what it takes from its common entry. */
struct mc_fde {
	uintptr_t start;
	uintptr_t size;
	struct mc_bytes common_program;
	struct mc_bytes program;
	uintptr_t code_factor;
	intptr_t data_factor;
	uint32_t return_number;
	uint8_t encoding;
	bool augmented;
	bool signal;
};

/* The state of a program that has run up to some address. */
struct mc_cfi_machine {
	struct mc_cursor code;
	const struct mc_cfi_section *section;
	const struct mc_fde *fde;
	uintptr_t location;
	unsigned int depth;
	int32_t cfa_offset; /* outlives an expression, for a later DW_CFA_def_cfa_register */
	struct mc_rule ignored;
	struct mc_cfi_row row, initial;
	struct mc_cfi_row remembered[4]; /* compilers nest DW_CFA_remember_state one deep */
};

/*
 * A function with thousands of calls meets them in order, and running its program from the start
 * for each would take quadratic time. So the latest long program is kept where it stopped.
 */
struct mc_cfi_scratch {
	uint64_t module; /* the user's: it differs for modules whose tables may share an address */
	struct mc_cfi_machine brief, kept;
	const uint8_t *kept_program;
	uint64_t kept_module;
	uintptr_t kept_address;
};

/* Reads a pointer in one of the DW_EH_PE encodings. */
uintptr_t mc_take_pointer(struct mc_cursor *cursor, const struct mc_cfi_section *section,
			  uint8_t encoding);

/* Fails if the entry at this offset is a common one, or is malformed. */
bool mc_fde_read(const struct mc_cfi_section *section, size_t offset, struct mc_fde *fde);

/* The offset of the entry after this one, or 0 if there is none. */
size_t mc_cfi_next(const struct mc_cfi_section *section, size_t offset);

/* Searches .eh_frame_hdr for the last entry that starts at or before the address. */
bool mc_eh_frame_search(const struct mc_cfi_section *header, uintptr_t address, uintptr_t *eh_frame,
			uintptr_t *entry);

/* Runs the entry's program up to the address. Fails if the entry doesn't cover it. */
bool mc_fde_row(const struct mc_cfi_section *section, const struct mc_fde *fde, uintptr_t address,
		struct mc_cfi_row *row, struct mc_cfi_scratch *scratch);

struct mc_expression_inputs {
	bool (*get_register)(void *context, unsigned int column, uintptr_t *value);
	bool (*get_word)(void *context, uintptr_t address, uintptr_t *value);
	void *context;
};

/* Evaluates a DWARF expression, with *first on its stack unless that is NULL. */
bool mc_evaluate(struct mc_bytes expression, const struct mc_expression_inputs *inputs,
		 const uintptr_t *first, uintptr_t *result);

/* Asks each kind of table in turn for the row of one frame. */
enum mc_row_status {
	MC_HAS_ROW,
	MC_NO_ROW,
	MC_NOT_A_FRAME, /* no call returns here, so the last step was a wrong guess */
	MC_OUTERMOST,
	MC_PLANTED, /* outermost too: a function's start, which makecontext returns to */
};

struct mc_rule_search {
	struct mc_cfi_row row; /* the result */
	struct mc_cfi_section section;
	struct mc_fde fde;
	struct mc_cfi_scratch scratch;
};

/* The pc is a return address unless the frame was interrupted. */
enum mc_row_status mc_find_row(struct mc_unwind_tables *tables, uintptr_t pc, bool interrupted,
			       struct mc_rule_search *search);

/* Gives MC_NO_ROW unless the code starts with one of the CPU's trampolines. */
enum mc_row_status mc_trampoline_row(struct mc_bytes code, struct mc_cfi_row *row);

#endif /* MC_UNWIND_CFI_H */
