// SPDX-License-Identifier: MIT
#include "symbols/private.h"

struct mc_symtab {
	int kind;
	GArray *functions;
	struct mc_ranges ranges;
	struct mc_elf_file *embedded;
	/* On big-endian 64-bit PowerPC, a function's symbol names its descriptor in here. */
	struct mc_cursor descriptors;
	uint64_t descriptors_address;
};

static void find_descriptors(struct mc_symtab *symtab, const struct mc_elf_file *file)
{
	Elf_Scn *section = mc_elf_file_section(file, ".opd");
	GElf_Shdr header;

	if (file->header.e_machine != EM_PPC64 || !gelf_getshdr(section, &header))
		return;
	symtab->descriptors = mc_elf_file_bytes(file, ".opd", 0);
	symtab->descriptors_address = header.sh_addr;
}

static uint64_t entry_point(const struct mc_symtab *symtab, const struct mc_elf_file *file,
			    uint64_t value)
{
	/* Bit 0 selects Thumb, MIPS16 or microMIPS. */
	if (file->header.e_machine == EM_ARM || file->header.e_machine == EM_MIPS)
		return value & ~(uint64_t)1;
	return mc_cursor_number_at(symtab->descriptors, value - symtab->descriptors_address,
				   sizeof(value))
		       ?: value;
}

/* C libraries give a function further names that are weak, versioned or reserved. */
static bool is_like_alias(const char *name, const GElf_Sym *symbol)
{
	return !mc_symbol_is_mangled(name) &&
	       (*name == '_' || strchr(name, '@') || GELF_ST_BIND(symbol->st_info) == STB_WEAK);
}

/* Returns whether the file has such a table. */
static bool read_table(struct mc_symtab *symtab, const struct mc_elf_file *file, GElf_Word type)
{
	Elf_Scn *section = NULL;
	Elf_Data *data = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	while (!data && (section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, &header) && header.sh_type == type)
			data = elf_getdata(section, NULL);
	if (!data)
		return false;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		int kind = GELF_ST_TYPE(symbol.st_info);
		struct mc_symbol function = { .size = symbol.st_size };

		if ((kind == STT_GNU_IFUNC ? STT_FUNC : kind) != symtab->kind ||
		    symbol.st_shndx == SHN_UNDEF)
			continue;
		function.start = kind == STT_OBJECT ? symbol.st_value
						    : entry_point(symtab, file, symbol.st_value);
		function.name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
		function.exported = GELF_ST_BIND(symbol.st_info) != STB_LOCAL;
		if (!function.name || !*function.name)
			continue;
		function.aliased = is_like_alias(function.name, &symbol);
		g_array_append_val(symtab->functions, function);
	}
	return true;
}

static void read_tables(struct mc_symtab *symtab, const GPtrArray *files)
{
	for (size_t i = 0; i < files->len; i++)
		if (read_table(symtab, files->pdata[i], SHT_SYMTAB))
			return;
	/* MiniDebugInfo leaves out what the dynamic table has. */
	mc_for_each(struct mc_elf_file, file, files) {
		read_table(symtab, file, SHT_DYNSYM);
		symtab->embedded = symtab->embedded ?: mc_elf_file_open_embedded(file);
	}
	if (symtab->embedded)
		read_table(symtab, symtab->embedded, SHT_SYMTAB);
}

/* Among aliases, "malloc" beats "__libc_malloc", and "free" beats the obsolete "cfree". */
static int by_address_then_preference(const void *a, const void *b)
{
	const struct mc_symbol *left = a, *right = b;
	const char *one = left->name, *other = right->name;
	int order;

	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	order = right->exported - left->exported;
	order = order ?: (int)strspn(one, "_") - (int)strspn(other, "_");
	order = order ?: (int)strcspn(one, "@") - (int)strcspn(other, "@");
	return order ?: strcmp(one, other);
}

struct mc_symtab *mc_symtab_new(const GPtrArray *files, int kind)
{
	struct mc_symtab *symtab = g_new0(struct mc_symtab, 1);

	symtab->kind = kind;
	symtab->functions = g_array_new(false, false, sizeof(struct mc_symbol));
	for (size_t i = 0; i < files->len; i++)
		find_descriptors(symtab, files->pdata[i]);
	read_tables(symtab, files);
	g_array_sort(symtab->functions, by_address_then_preference);
	mc_for_each_item(struct mc_symbol, function, symtab->functions)
		mc_ranges_add(&symtab->ranges, function->start, function->start + function->size,
			      function);
	return symtab;
}

void mc_symtab_free(struct mc_symtab *symtab)
{
	if (!symtab)
		return;
	mc_ranges_clear(&symtab->ranges);
	g_array_unref(symtab->functions);
	mc_elf_file_free(symtab->embedded);
	g_free(symtab);
}

struct mc_symbol *mc_symtab_find(struct mc_symtab *symtab, uint64_t address)
{
	return mc_ranges_find(&symtab->ranges, address);
}

GPtrArray *mc_symtab_sharers(const struct mc_symtab *symtab, const struct mc_symbol *first)
{
	const struct mc_symbol *end =
		&g_array_index(symtab->functions, struct mc_symbol, symtab->functions->len);
	GPtrArray *names = g_ptr_array_new();

	for (const struct mc_symbol *each = first; each < end && each->start == first->start;
	     each++) {
		if (each->aliased) {
			g_ptr_array_set_size(names, 0);
			break;
		}
		if (each->size == first->size)
			g_ptr_array_add(names, (char *)each->name);
	}
	return names;
}
