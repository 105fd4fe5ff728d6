/* SPDX-License-Identifier: MIT */
/* The functions in the symbol tables of a module's files. */
#ifndef MC_SYMTAB_H
#define MC_SYMTAB_H

#include "symbols/elf-file.h"

struct mc_symbol {
	/* As the file spells it. */
	const char *name;
	bool exported;
	/* For the caller to keep the demangled name in. */
	const char *function;
	/* Likewise, for the names of all that were folded into it, or "" if none were. */
	const char *folded;
};

struct mc_symtab;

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

#endif
