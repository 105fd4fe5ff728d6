/* SPDX-License-Identifier: MIT */
/* Where one module keeps its unwind rules. Any number of threads may walk with the same tables. */
#ifndef MC_UNWIND_TABLES_H
#define MC_UNWIND_TABLES_H

#include <link.h>

#include "base/cursor.h"

struct mc_bytes {
	const uint8_t *data;
	size_t size;
};

static inline struct mc_cursor mc_cursor_over(struct mc_bytes bytes)
{
	return mc_cursor_native(bytes.data, bytes.size);
}

/* What only the module's file has. */
struct mc_unwind_file;

struct mc_unwind_tables {
	uint32_t generation; /* the owner's: set it after making the tables */
	uint32_t serial;     /* tells other processes' modules apart */
	uintptr_t bias;	     /* an address in the process, less the same address in the file */

	const ElfW(Phdr) * phdrs;
	const char *path;
	struct mc_bytes image; /* the whole file, if the module is another process's */
	unsigned int phnum;
	bool owns_image;
	bool is_loader;
	struct mc_unwind_file *file; /* set once, by the first walk that needs it */
};

/*
 * For a module loaded in this process, as dl_iterate_phdr describes it; "" is the program. It only
 * stores its arguments, so phdrs and path must last as long as the tables.
 */
void mc_unwind_tables_init(struct mc_unwind_tables *tables, uintptr_t bias,
			   const ElfW(Phdr) * phdrs, unsigned int phnum, const char *path);

/*
 * For a module of another process, which maps code from this offset of the file at this address.
 * The path may be "[vdso]". Fails if that isn't an ELF file for this CPU. Keeps no descriptor.
 */
bool mc_unwind_tables_open(struct mc_unwind_tables *tables, const char *path, uintptr_t address,
			   uint64_t offset);

/* The same for the contents of an ELF file, which must last as long as the tables. */
bool mc_unwind_tables_from_image(struct mc_unwind_tables *tables, struct mc_bytes image,
				 uintptr_t address, uint64_t offset);

/* Unmaps what the tables mapped. No walk may be using them. */
void mc_unwind_tables_release(struct mc_unwind_tables *tables);

#endif /* MC_UNWIND_TABLES_H */
