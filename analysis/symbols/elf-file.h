/* SPDX-License-Identifier: MIT */
/* An ELF file of any word size and byte order, mapped for reading. */
#ifndef MC_ELF_FILE_H
#define MC_ELF_FILE_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>

#include "base/cursor.h"

struct mc_elf_file {
	char *path;
	Elf *elf;
	GElf_Ehdr header;
	uint64_t size;
	uint64_t mtime_ns;
	char *build_id; /* in hexadecimal, or NULL */
	/* Open until mc_elf_file_close_descriptor(): libdw finds .dwo files by it. */
	int descriptor;
	Dwarf *dwarf;
	GPtrArray *buffers; /* decompressed data that `elf` points into */
};

/* NULL, with errno set, unless `path` is a regular ELF file. */
struct mc_elf_file *mc_elf_file_open(const char *path);
void mc_elf_file_close_descriptor(struct mc_elf_file *file);
void mc_elf_file_free(struct mc_elf_file *file);

/* Takes the image, even when it returns NULL. */
struct mc_elf_file *mc_elf_file_from_memory(const char *path, void *image, size_t size);

/* The file that holds the MiniDebugInfo of `file`, or NULL. */
struct mc_elf_file *mc_elf_file_open_embedded(struct mc_elf_file *file);

/* These return NULL for a section that is absent or has no contents. */
Elf_Scn *mc_elf_file_section(const struct mc_elf_file *file, const char *name);
Elf_Scn *mc_elf_file_section_of_type(const struct mc_elf_file *file, GElf_Word type);

/* Makes these bytes the contents of a section. They must outlive its file. */
void mc_elf_section_redirect(Elf_Scn *section, void *bytes, size_t size);

/* Also finds the section under its old compressed name, ".zdebug_...". */
Elf_Scn *mc_elf_file_debug_section(const struct mc_elf_file *file, const char *name);

/* Such a section's bytes from an offset on; none if it is absent. */
struct mc_cursor mc_elf_file_bytes(const struct mc_elf_file *file, const char *name,
				   uint64_t offset);

/*
 * The checksum of a DWARF 5 supplementary file, which serves as its build id; or NULL. `link` is
 * its path, or empty if this is that file.
 */
char *mc_elf_file_supplement(const struct mc_elf_file *file, const char **link);

/* The address of the first instruction. */
uint64_t mc_elf_file_code_start(const struct mc_elf_file *file);

/* Decompresses what naming addresses needs, once. Both fail if the debug data is damaged. */
bool mc_elf_file_decompress(struct mc_elf_file *file);
Dwarf *mc_elf_file_dwarf(struct mc_elf_file *file);

char *mc_build_id_text(const uint8_t *bytes, size_t size);

#endif
