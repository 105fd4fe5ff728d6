/* SPDX-License-Identifier: MIT */
/*
 * Reads the loaded modules' dynamic sections. dlsym() can't search just one module, and may
 * allocate, take the loader's lock and reset dlerror(): none of which a hook may do. Nothing here
 * calls a function that a sanitizer or a preload would replace.
 */
#ifndef MC_RUNTIME_DYNAMIC_H
#define MC_RUNTIME_DYNAMIC_H

#include <link.h>
#include <stdbool.h>

struct mc_dynamic {
	const struct link_map *module;
	ElfW(Sym) * symbols;
	const char *names;
	const ElfW(Half) * versions;
	const ElfW(Verdef) * version_definitions;
	const uint32_t *gnu_hash;
	const Elf_Symndx *hash;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument */
#define for_each_link_map(module) \
	for (const struct link_map *module = mc_program_link_map(); module; module = module->l_next)
/* NOLINTEND(bugprone-macro-parentheses) */

const struct link_map *mc_program_link_map(void);
const struct link_map *mc_own_link_map(void);
const struct link_map *mc_libc_link_map(void);

/* The loaded module that holds the address, or NULL. */
struct link_map *mc_link_map_at(const void *address);

/* NULL if the module lacks the tag. */
ElfW(Dyn) * mc_dynamic_entry(const struct link_map *module, ElfW(Sxword) tag);

/* What an entry of the module points to. */
void *mc_dynamic_address(const struct link_map *module, const ElfW(Dyn) * entry);

/* The module may be NULL, and then defines nothing. */
void mc_dynamic_read(struct mc_dynamic *dynamic, const struct link_map *module);

/* The default definition of the name, or else one with this version, if that isn't NULL. */
ElfW(Sym) * mc_find_symbol(const struct mc_dynamic *dynamic, const char *name, const char *version);

/* NULL for a symbol with no version. */
const char *mc_symbol_version(const struct mc_dynamic *dynamic, const ElfW(Sym) * symbol);

/* What the loader would bind a reference to. NULL for no symbol. */
void *mc_symbol_address(const struct mc_dynamic *dynamic, const ElfW(Sym) * symbol);

/* The last three in one, for the default version. */
void *mc_symbol_in(const struct link_map *module, const char *name);

void *mc_libc_symbol(const char *name);

/* Looks in every module but ours, in the order they were loaded. */
void *mc_symbol_anywhere(const char *name);

typedef void mc_slot_visitor(void **slot, const char *name, void *data);

/* Visits each word that the loader fills with the address of a function that it looks up. */
void mc_visit_slots(const struct link_map *module, mc_slot_visitor *visit, void *data);

bool mc_imports(const struct link_map *module, const char *name);

/* Changes what the loader has bound, or will bind, in modules that it has finished with. */
struct mc_program_headers {
	const ElfW(Phdr) * first;
	unsigned int count;
};

struct mc_program_headers mc_program_headers(const struct link_map *module);

/* Keeps one read-only segment writable from one store to the next. Start it at 0. */
struct mc_editor {
	uintptr_t start, size;
	int protection; /* to go back to */
	bool failed;	/* some store couldn't be made */
};

/* Stores into a word of the module. Other threads see the old value or the new. */
void mc_edit(struct mc_editor *editor, const struct link_map *module, void *word, uintptr_t value);

/* Protects what was opened again. Returns whether every store was made. */
bool mc_edit_end(struct mc_editor *editor);

/* Sends the module's own calls of a function elsewhere. */
bool mc_rebind_import(const struct link_map *module, const char *name, void *function);

#endif /* MC_RUNTIME_DYNAMIC_H */
