/* SPDX-License-Identifier: MIT */
/* What the readers of unwind rules need from a module's tables. Addresses here are the file's. */
#ifndef MC_UNWIND_MODULE_H
#define MC_UNWIND_MODULE_H

#include "unwind/cfi.h"

const ElfW(Phdr) * mc_module_segment(const struct mc_unwind_tables *tables, uint32_t type);

/* The whole loaded segment that holds the address and has these PF_ flags; or an empty one. */
struct mc_cfi_section mc_module_around(const struct mc_unwind_tables *tables, uintptr_t address,
				       uint32_t flags);

/* The part of that segment from the address on. */
struct mc_cfi_section mc_module_from(const struct mc_unwind_tables *tables, uintptr_t address);

/* The file's header, if it is one for this CPU and its program headers lie inside it. */
const ElfW(Ehdr) * mc_elf_header(struct mc_bytes image);

/* The part of an image at an offset; empty unless all of it is there. */
static inline struct mc_bytes mc_bytes_part(struct mc_bytes whole, uint64_t offset, uint64_t size)
{
	if (offset > whole.size || size > whole.size - offset)
		return (struct mc_bytes){ whole.data, 0 };
	return (struct mc_bytes){ whole.data + offset, size };
}

/* The tables that the loader gives no way to find. */
enum mc_file_table {
	MC_EH_FRAME,
	MC_DEBUG_FRAME,
	MC_PDR,
	MC_FILE_TABLES
};

/*
 * Finds the offset of the last entry that starts at or before the address, and returns its section
 * or NULL. The first search maps the module's file and indexes it.
 */
const struct mc_cfi_section *mc_file_search(struct mc_unwind_tables *tables,
					    enum mc_file_table table, uintptr_t address,
					    size_t *offset);

/*
 * For ARM's EHABI. The segment holds both tables, and the index lies at index_address in it. The
 * row describes the function's body: it is wrong inside a prologue or an epilogue.
 */
bool mc_exidx_row(const struct mc_cfi_section *segment, uintptr_t index_address, size_t index_size,
		  uintptr_t address, struct mc_cfi_row *row);

#endif /* MC_UNWIND_MODULE_H */
