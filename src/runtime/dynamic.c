/* SPDX-License-Identifier: MIT */
#include "runtime/dynamic.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdbool.h>
#include <string.h>

#define HIDDEN_VERSION 0x8000

struct symbol_table {
	const ElfW(Sym) * symbols;
	const ElfW(Half) * versions;
	const char *names;
	const uint32_t *gnu_hash;
	size_t count; /* where there is no GNU hash table */
};

struct link_map *mc_link_map_at(const void *address)
{
	struct dl_find_object found;

	return _dl_find_object((void *)address, &found) ? NULL : found.dlfo_link_map;
}

static void read_dynamic_section(const struct link_map *module, struct symbol_table *table)
{
	for (const ElfW(Dyn) *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
		/* The loader relocates these, except on CPUs where the section is read-only. */
		uintptr_t value = entry->d_un.d_ptr;
		const void *address =
			(void *)(value < module->l_addr ? value + module->l_addr : value);

		if (entry->d_tag == DT_SYMTAB)
			table->symbols = address;
		else if (entry->d_tag == DT_VERSYM)
			table->versions = address;
		else if (entry->d_tag == DT_STRTAB)
			table->names = address;
		else if (entry->d_tag == DT_GNU_HASH)
			table->gnu_hash = address;
		else if (entry->d_tag == DT_HASH)
			table->count = ((const Elf_Symndx *)address)[1];
	}
}

static bool defines(const struct symbol_table *table, size_t index, const char *name)
{
	const ElfW(Sym) *symbol = &table->symbols[index];
	unsigned int type = ELF32_ST_TYPE(symbol->st_info);

	return symbol->st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_OBJECT) &&
	       !(table->versions && table->versions[index] & HIDDEN_VERSION) &&
	       !strcmp(table->names + symbol->st_name, name);
}

static size_t search_gnu_hash(const struct symbol_table *table, const char *name)
{
	const uint32_t *header = table->gnu_hash;
	const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(header + 4) + header[2]);
	const uint32_t *chains = buckets + header[0] - header[1];
	uint32_t hash = 5381;

	if (!header[0])
		return 0;
	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (unsigned char)*letter;
	for (size_t index = buckets[hash % header[0]]; index; index++) {
		if (defines(table, index, name))
			return index;
		if (chains[index] & 1)
			break;
	}
	return 0;
}

void *mc_symbol_in(const struct link_map *module, const char *name)
{
	struct symbol_table table = { 0 };
	size_t index = 0;

	if (module)
		read_dynamic_section(module, &table);
	if (!table.symbols || !table.names)
		return NULL;
	if (table.gnu_hash)
		index = search_gnu_hash(&table, name);
	else
		for (size_t i = 1; i < table.count && !index; i++)
			index = defines(&table, i, name) ? i : 0;
	return index ? (void *)(module->l_addr + table.symbols[index].st_value) : NULL;
}

void *mc_libc_symbol(const char *name)
{
	/* A function's address may be the program's stub for it; this string is surely libc's. */
	return mc_symbol_in(mc_link_map_at(gnu_get_libc_version()), name);
}

bool mc_is_own_library(const struct link_map *module)
{
	return mc_symbol_in(module, "memcaller_scope_begin");
}

bool mc_is_first_runtime(void)
{
	const struct link_map *module = mc_link_map_at(&mc_is_first_runtime);

	while (module && (module = module->l_prev))
		if (mc_is_own_library(module))
			return false;
	return true;
}

bool mc_is_overridden(const char *name)
{
	unsigned int runtimes = 0;
	bool defined_first = false;

	for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next)
		if (mc_is_own_library(module))
			runtimes++;
		else if (!runtimes && mc_symbol_in(module, name))
			defined_first = true;
	return defined_first && runtimes == 1;
}

void *mc_symbol_anywhere(const char *name)
{
	for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
		void *symbol = mc_symbol_in(module, name);

		if (symbol && !mc_is_own_library(module))
			return symbol;
	}
	return NULL;
}
