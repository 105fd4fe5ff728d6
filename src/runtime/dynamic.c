/* SPDX-License-Identifier: MIT */
#include "runtime/dynamic.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>

#include "base/bytes.h"

#define HIDDEN_VERSION 0x8000

struct link_map *mc_link_map_at(const void *address)
{
	struct dl_find_object found;

	return _dl_find_object((void *)address, &found) ? NULL : found.dlfo_link_map;
}

const struct link_map *mc_own_link_map(void)
{
	static const char anchor;

	return mc_link_map_at(&anchor);
}

const struct link_map *mc_program_link_map(void)
{
	const struct link_map *module = mc_own_link_map();

	while (module && module->l_prev)
		module = module->l_prev;
	return module;
}

const struct link_map *mc_libc_link_map(void)
{
	/* A function's address may be the program's stub for it; this string is surely libc's. */
	return mc_link_map_at(gnu_get_libc_version());
}

ElfW(Dyn) * mc_dynamic_entry(const struct link_map *module, ElfW(Sxword) tag)
{
	for (ElfW(Dyn) *entry = module ? module->l_ld : NULL; entry && entry->d_tag; entry++)
		if (entry->d_tag == tag)
			return entry;
	return NULL;
}

void *mc_dynamic_address(const struct link_map *module, const ElfW(Dyn) * entry)
{
	/* The loader relocates some entries, except on CPUs where the section is read-only. */
	uintptr_t value = entry ? entry->d_un.d_ptr : 0;

	return (void *)(value && value < module->l_addr ? value + module->l_addr : value);
}

static void *address_of(const struct link_map *module, ElfW(Sxword) tag)
{
	return mc_dynamic_address(module, mc_dynamic_entry(module, tag));
}

static size_t number_of(const struct link_map *module, ElfW(Sxword) tag)
{
	const ElfW(Dyn) *entry = mc_dynamic_entry(module, tag);

	return entry ? entry->d_un.d_val : 0;
}

void mc_dynamic_read(struct mc_dynamic *dynamic, const struct link_map *module)
{
	dynamic->module = module;
	dynamic->symbols = address_of(module, DT_SYMTAB);
	dynamic->names = address_of(module, DT_STRTAB);
	dynamic->versions = address_of(module, DT_VERSYM);
	dynamic->version_definitions = address_of(module, DT_VERDEF);
	dynamic->gnu_hash = address_of(module, DT_GNU_HASH);
	dynamic->hash = address_of(module, DT_HASH);
}

const char *mc_symbol_version(const struct mc_dynamic *dynamic, const ElfW(Sym) * symbol)
{
	const char *next = (const char *)dynamic->version_definitions;

	while (next && symbol && dynamic->versions) {
		const ElfW(Verdef) *version = (const void *)next;
		const ElfW(Verdaux) *name = (const void *)(next + version->vd_aux);

		if (version->vd_ndx ==
		    (dynamic->versions[symbol - dynamic->symbols] & ~HIDDEN_VERSION))
			return version->vd_flags & VER_FLG_BASE ? NULL
								: dynamic->names + name->vda_name;
		next = version->vd_next ? next + version->vd_next : NULL;
	}
	return NULL;
}

static bool defines(const struct mc_dynamic *dynamic, size_t index, const char *name,
		    const char *version)
{
	const ElfW(Sym) *symbol = &dynamic->symbols[index];

	if (symbol->st_shndx == SHN_UNDEF || !symbol->st_value ||
	    !mc_same_text(dynamic->names + symbol->st_name, name))
		return false;
	return !dynamic->versions || !(dynamic->versions[index] & HIDDEN_VERSION) ||
	       (version && mc_same_text(mc_symbol_version(dynamic, symbol) ?: "", version));
}

static size_t search_gnu_hash(const struct mc_dynamic *dynamic, const char *name,
			      const char *version)
{
	const uint32_t *header = dynamic->gnu_hash;
	const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(header + 4) + header[2]);
	const uint32_t *chains = buckets + header[0] - header[1];
	uint32_t hash = 5381;

	if (!header[0])
		return 0;
	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (unsigned char)*letter;
	for (size_t index = buckets[hash % header[0]]; index; index++) {
		if ((chains[index] | 1) == (hash | 1) && defines(dynamic, index, name, version))
			return index;
		if (chains[index] & 1)
			break;
	}
	return 0;
}

/* MIPS has only this older table. */
static size_t search_hash(const struct mc_dynamic *dynamic, const char *name, const char *version)
{
	const Elf_Symndx *buckets = dynamic->hash + 2, *chains = buckets + dynamic->hash[0];
	uint32_t hash = 0;
	size_t index;

	for (const char *letter = name; *letter; letter++) {
		hash = (hash << 4) + (unsigned char)*letter;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	index = dynamic->hash[0] ? buckets[hash % dynamic->hash[0]] : 0;
	while (index && !defines(dynamic, index, name, version))
		index = chains[index];
	return index;
}

ElfW(Sym) * mc_find_symbol(const struct mc_dynamic *dynamic, const char *name, const char *version)
{
	size_t index = 0;

	if (!dynamic->symbols || !dynamic->names)
		return NULL;
	if (dynamic->gnu_hash)
		index = search_gnu_hash(dynamic, name, version);
	else if (dynamic->hash)
		index = search_hash(dynamic, name, version);
	return index ? &dynamic->symbols[index] : NULL;
}

void *mc_symbol_address(const struct mc_dynamic *dynamic, const ElfW(Sym) * symbol)
{
	void *address = symbol ? (void *)(dynamic->module->l_addr + symbol->st_value) : NULL;
	void *(*resolve)(unsigned long hwcap, void *hwprobe, void *unused) = address;

	if (!symbol || ELF32_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
		return address;
	/* Only RISC-V's resolvers read the second argument. */
	return resolve(getauxval(AT_HWCAP), mc_libc_symbol("__riscv_hwprobe"), NULL);
}

void *mc_symbol_in(const struct link_map *module, const char *name)
{
	struct mc_dynamic dynamic;

	mc_dynamic_read(&dynamic, module);
	return mc_symbol_address(&dynamic, mc_find_symbol(&dynamic, name, NULL));
}

void *mc_libc_symbol(const char *name)
{
	return mc_symbol_in(mc_libc_link_map(), name);
}

void *mc_symbol_anywhere(const char *name)
{
	const struct link_map *own = mc_own_link_map();

	for_each_link_map(module) {
		void *symbol = module == own ? NULL : mc_symbol_in(module, name);

		if (symbol)
			return symbol;
	}
	return NULL;
}

struct slot_walk {
	struct mc_dynamic dynamic;
	mc_slot_visitor *visit;
	void *data;
};

static void visit_slot(const struct slot_walk *walk, uintptr_t slot, size_t index)
{
	const ElfW(Sym) *symbol = &walk->dynamic.symbols[index];
	unsigned int type = ELF32_ST_TYPE(symbol->st_info);

	if (index && slot % sizeof(void *) == 0 &&
	    (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE))
		walk->visit((void **)slot, walk->dynamic.names + symbol->st_name, walk->data);
}

static size_t symbol_index(const ElfW(Rel) * relocation)
{
#if defined(__mips64) /* its r_info starts with the index, in either byte order */
	return ((union {
		       uint64_t info;
		       uint32_t index;
	       }){ relocation->r_info })
		.index;
#elif __ELF_NATIVE_CLASS == 64
	return ELF64_R_SYM(relocation->r_info);
#else
	return ELF32_R_SYM(relocation->r_info);
#endif
}

/* The first "relative" entries name no symbol. */
static void visit_relocations(const struct slot_walk *walk, ElfW(Sxword) table_tag,
			      ElfW(Sxword) size_tag, bool addends, size_t relative)
{
	const struct link_map *module = walk->dynamic.module;
	const char *table = address_of(module, table_tag);
	size_t step = addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
	size_t size = number_of(module, size_tag);

	for (size_t at = relative * step; table && at + step <= size; at += step) {
		const ElfW(Rel) *relocation = (const void *)(table + at);

		visit_slot(walk, module->l_addr + relocation->r_offset, symbol_index(relocation));
	}
}

void mc_visit_slots(const struct link_map *module, mc_slot_visitor *visit, void *data)
{
	struct slot_walk walk;

	mc_dynamic_read(&walk.dynamic, module);
	walk.visit = visit;
	walk.data = data;
	if (!walk.dynamic.symbols || !walk.dynamic.names)
		return;
	visit_relocations(&walk, DT_RELA, DT_RELASZ, true, number_of(module, DT_RELACOUNT));
	visit_relocations(&walk, DT_REL, DT_RELSZ, false, number_of(module, DT_RELCOUNT));
	visit_relocations(&walk, DT_JMPREL, DT_PLTRELSZ, number_of(module, DT_PLTREL) == DT_RELA,
			  0);
#ifdef __mips__
	/* Its table has no relocations: the last slots stand for the last symbols, in order. */
	void **slot = address_of(module, DT_PLTGOT);
	size_t end = slot ? number_of(module, DT_MIPS_SYMTABNO) : 0;

	slot += number_of(module, DT_MIPS_LOCAL_GOTNO);
	for (size_t index = number_of(module, DT_MIPS_GOTSYM); index < end; index++)
		visit_slot(&walk, (uintptr_t)slot++, index);
#endif
}

static void cross_off(void **slot __attribute__((unused)), const char *name, void *data)
{
	const char **wanted = data;

	if (*wanted && mc_same_text(name, *wanted))
		*wanted = NULL;
}

bool mc_imports(const struct link_map *module, const char *name)
{
	mc_visit_slots(module, cross_off, &name);
	return !name;
}
