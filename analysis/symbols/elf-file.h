/* SPDX-License-Identifier: MIT */
/* An ELF file of any word size and byte order, mapped for reading. */
#ifndef MC_ELF_FILE_H
#define MC_ELF_FILE_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct mc_elf_file {
	char *path;
	Elf *elf;
	GElf_Ehdr header;
	uint64_t size;
	uint64_t mtime_ns;
	/* In hexadecimal, or NULL. */
	char *build_id;
	/* Open until mc_elf_file_close_descriptor(): libdw finds .dwo files by it. */
	int descriptor;
	Dwarf *dwarf;
	/* Decompressed data that `elf` points into. */
	GPtrArray *buffers;
};

/* NULL, with errno set, unless `path` is a regular ELF file. */
struct mc_elf_file *mc_elf_file_open(const char *path);
void mc_elf_file_close_descriptor(struct mc_elf_file *file);
void mc_elf_file_free(struct mc_elf_file *file);

/* The file that holds the MiniDebugInfo of `file`, or NULL. */
struct mc_elf_file *mc_elf_file_open_embedded(struct mc_elf_file *file);

/* These return NULL for a section that is absent or has no contents. */
Elf_Scn *mc_elf_file_section(const struct mc_elf_file *file, const char *name);
Elf_Scn *mc_elf_file_section_of_type(const struct mc_elf_file *file, GElf_Word type);

/* Also finds the section under its old compressed name, ".zdebug_...". */
Elf_Scn *mc_elf_file_debug_section(const struct mc_elf_file *file, const char *name);

/* The address of the first instruction. */
uint64_t mc_elf_file_code_start(const struct mc_elf_file *file);

/* The checksum that a debug link holds. */
uint32_t mc_elf_file_crc(const struct mc_elf_file *file);

/* Decompresses what naming addresses needs, once. NULL if the debug data is damaged. */
Dwarf *mc_elf_file_dwarf(struct mc_elf_file *file);

char *mc_build_id_text(const uint8_t *bytes, size_t size);

#endif
