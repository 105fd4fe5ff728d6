/* SPDX-License-Identifier: MIT */
/* What the symbolizer is made of, besides DWARF. */
#ifndef MC_SYMBOLS_PRIVATE_H
#define MC_SYMBOLS_PRIVATE_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/cursor.h"
#include "symbols/symbols.h"

/* elf-file.c: an ELF file of any word size and byte order, mapped for reading. */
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

/* NULL for a section that is absent or has no contents. */
Elf_Scn *mc_elf_file_section(const struct mc_elf_file *file, const char *name);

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

/* ranges.c: finds the address range that covers an address. Ranges may nest and overlap. */

/* Empty when zeroed. */
struct mc_ranges {
	GArray *entries;
	bool sorted;
};

void mc_ranges_add(struct mc_ranges *ranges, uint64_t start, uint64_t end, void *value);
void mc_ranges_clear(struct mc_ranges *ranges);

/* The value of a covering range, or NULL. The latest start comes first, then the first added. */
void *mc_ranges_find_nth(struct mc_ranges *ranges, uint64_t address, size_t skipped);

static inline void *mc_ranges_find(struct mc_ranges *ranges, uint64_t address)
{
	return mc_ranges_find_nth(ranges, address, 0);
}

/* demangle.c */
bool mc_symbol_is_mangled(const char *symbol);

/*
 * A symbol as its source spells it, interned in `strings`: C++ and Rust names are demangled, and
 * return types, symbol versions and the suffixes of clones are left out.
 */
const char *mc_demangle(GStringChunk *strings, const char *symbol);

/* symtab.c: the functions in the symbol tables of a module's files. */
struct mc_symbol {
	const char *name; /* as the file spells it */
	uint64_t start, size;
	bool exported;
	bool aliased;	      /* its name is weak, versioned or reserved */
	const char *function; /* for the caller to keep the demangled name in */
	/* Likewise, for the names of all that were folded into it, or "" if none were. */
	const char *folded;
};

/*
 * `files` holds struct mc_elf_file, all of one build, and must outlive the table. `kind` is
 * STT_FUNC, or STT_OBJECT for a table of variables instead.
 */
struct mc_symtab *mc_symtab_new(const GPtrArray *files, int kind);
void mc_symtab_free(struct mc_symtab *symtab);

/* The function that covers the address, under its most public name; or NULL. */
struct mc_symbol *mc_symtab_find(struct mc_symtab *symtab, uint64_t address);

/*
 * The names of the functions that share a found symbol's code, its own first. Empty where they look
 * like deliberate aliases of one function.
 */
GPtrArray *mc_symtab_sharers(const struct mc_symtab *symtab, const struct mc_symbol *symbol);

/* search.c: finds the files of a module, and accepts only those of the recorded build. */
struct mc_found_files {
	GPtrArray *files;	   /* owns each struct mc_elf_file that matched */
	struct mc_elf_file *debug; /* the one among them with DWARF, or NULL */
	/* Owns the .dwp files that may be this build's. Each unit in one has its own id. */
	GPtrArray *packages;
	/* The first file that was in the right place but of another build, or NULL. */
	char *other_build;
	int error; /* why a file that exists couldn't be opened, or 0 */
};

struct mc_search {
	char *sysroot;
	GPtrArray *folders; /* the user's, then the target's and this machine's */
	size_t user_folders;
	/* The files directly inside the user's folders: a GPtrArray of paths for each build id. */
	GHashTable *by_build_id;
	/* Why a debuginfod server failed, after which none was asked again; or 0. */
	int server_error;
};

void mc_search_init(struct mc_search *search, const struct mc_options *options);
void mc_search_clear(struct mc_search *search);

/* A module with no build id is known by its size and time. The debug log has each file tried. */
void mc_search_module(struct mc_search *search, const struct mc_module *wanted,
		      struct mc_found_files *found);

/* Finds the file that dwz made of what `debug` shares with others; `link` is its recorded path. */
void mc_search_shared_debug(struct mc_search *search, const struct mc_elf_file *debug,
			    const char *link, const char *build_id, struct mc_found_files *found);

void mc_found_files_clear(struct mc_found_files *found);

/*
 * bundle.c: the names that a bundle keeps for one module, as gzipped text. After a line that
 * names the format, each line is a frame, with tabs between its ELF address, flags, line, function
 * and file.
 */

/* A GArray of frames for each address, which is a uint64_t. */
GTree *mc_bundled_names_new(void);

/* Adds the names in a file, with their texts in `strings`. A damaged file adds none. */
bool mc_bundled_names_read(GTree *names, GStringChunk *strings, const char *path, GError **error);

/* Replaces the file, or leaves it as it was. */
bool mc_bundled_names_write(GTree *names, const char *path, GError **error);

/* `frames` holds struct mc_source_frame. Of two answers for an address, the fuller one stays. */
void mc_bundled_names_add(GTree *names, uint64_t address, const GArray *frames);

/* 0 for frames that say nothing, and more for a function, a line and inlined frames. */
unsigned int mc_frames_detail(const GArray *frames);

#endif /* MC_SYMBOLS_PRIVATE_H */
