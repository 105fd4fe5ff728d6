// SPDX-License-Identifier: MIT
#include <dwarf.h>

#include "symbols/debug-info.h"

/* The sections of a unit's file. */
enum part {
	NO_PART,
	INFO,
	ABBREV,
	STR_OFFSETS,
	RNGLISTS,
	STR,
	ADDR,
	RANGES,
	SECTION_NAMES,
	PART_COUNT
};

static const char *const part_names[PART_COUNT] = {
	"",
	".debug_info.dwo",
	".debug_abbrev.dwo",
	".debug_str_offsets.dwo",
	".debug_rnglists.dwo",
	".debug_str.dwo",
	".debug_addr.dwo",
	".debug_ranges.dwo",
	".shstrtab",
};

/* By the index's column ids. In the GNU version, 8 stands for macros, and no range refers to it. */
static const enum part columns[] = { [1] = INFO, [3] = ABBREV, [6] = STR_OFFSETS, [8] = RNGLISTS };

struct image {
	Elf64_Ehdr header;
	Elf64_Shdr sections[PART_COUNT];
	char names[PART_COUNT][32];
};

/* The unit's row in the index, from 1; or 0. */
static uint64_t find_row(struct mc_cursor *index, uint64_t slots, uint64_t id)
{
	struct mc_cursor ids = mc_cursor_take_words(index, slots);
	struct mc_cursor rows = mc_cursor_take(index, 4 * slots);

	for (uint64_t slot = 0; ids.left; slot++)
		if (mc_cursor_word(&ids) == id)
			return mc_cursor_number_at(rows, 4 * slot, 4);
	return 0;
}

static void find_parts(const struct mc_elf_file *package, uint64_t id, struct mc_cursor *parts)
{
	struct mc_cursor index = mc_elf_file_bytes(package, ".debug_cu_index", 4), ids, offsets;
	uint64_t width = 4 * mc_cursor_number(&index, 4), units = mc_cursor_number(&index, 4);
	uint64_t row = find_row(&index, mc_cursor_number(&index, 4), id);

	ids = mc_cursor_take(&index, width);
	offsets = mc_cursor_take(&index, units * width);
	for (uint64_t at = (row - 1) * width; row && ids.left; at += 4) {
		uint64_t column = mc_cursor_number(&ids, 4);
		enum part part = column < G_N_ELEMENTS(columns) ? columns[column] : NO_PART;
		struct mc_cursor rest;

		if (!part)
			continue;
		rest = mc_elf_file_bytes(package, part_names[part],
					 mc_cursor_number_at(offsets, at, 4));
		parts[part] = mc_cursor_take(&rest, mc_cursor_number_at(index, at, 4));
	}
}

static void reorder(void *headers, size_t size, Elf_Type type, unsigned int order)
{
	Elf_Data data = {
		.d_buf = headers, .d_type = type, .d_version = EV_CURRENT, .d_size = size
	};

	elf64_xlatetof(&data, &data, order);
}

/* Headers in the package's byte order. The sections hold stand-ins, but for their names. */
static struct image *new_image(const struct mc_elf_file *package, const struct mc_cursor *parts)
{
	struct image *image = g_new0(struct image, 1);
	unsigned int order = package->header.e_ident[EI_DATA];

	image->header = package->header;
	image->header.e_ident[EI_CLASS] = ELFCLASS64;
	image->header.e_phoff = image->header.e_phnum = 0;
	image->header.e_shoff = offsetof(struct image, sections);
	image->header.e_shentsize = sizeof(Elf64_Shdr);
	image->header.e_shnum = PART_COUNT;
	image->header.e_shstrndx = SECTION_NAMES;
	for (enum part part = INFO; part < PART_COUNT; part++) {
		g_strlcpy(image->names[part], part_names[part], sizeof(*image->names));
		image->sections[part] = (Elf64_Shdr){
			.sh_name = part * sizeof(*image->names),
			.sh_type = parts[part].left ? SHT_PROGBITS : SHT_NOBITS,
			.sh_offset = offsetof(struct image, names),
			.sh_size = sizeof(image->names),
		};
	}
	image->sections[SECTION_NAMES].sh_type = SHT_STRTAB;
	reorder(&image->header, sizeof(image->header), ELF_T_EHDR, order);
	reorder(image->sections, sizeof(image->sections), ELF_T_SHDR, order);
	return image;
}

struct mc_elf_file *mc_package_unit(struct mc_elf_file *package, const struct mc_elf_file *binary,
				    Dwarf_Die *skeleton)
{
	struct mc_cursor parts[PART_COUNT] = { 0 };
	struct mc_elf_file *unit;
	uint64_t id;

	if (!mc_elf_file_decompress(package) ||
	    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL))
		return NULL;
	find_parts(package, id, parts);
	if (!parts[INFO].left)
		return NULL;
	parts[STR] = mc_elf_file_bytes(package, part_names[STR], 0);
	/* These stay in the binary, and the unit counts from where its skeleton says. */
	parts[ADDR] = mc_elf_file_bytes(binary, ".debug_addr",
					mc_die_number(skeleton, DW_AT_addr_base, 0)
						?: mc_die_number(skeleton, DW_AT_GNU_addr_base, 0));
	parts[RANGES] = mc_elf_file_bytes(binary, ".debug_ranges",
					  mc_die_number(skeleton, DW_AT_GNU_ranges_base, 0));
	unit = mc_elf_file_from_memory(package->path, new_image(package, parts),
				       sizeof(struct image));
	for (enum part part = INFO; unit && part < PART_COUNT; part++)
		if (parts[part].left)
			mc_elf_section_redirect(elf_getscn(unit->elf, part),
						(void *)parts[part].next, parts[part].left);
	if (unit && !mc_elf_file_dwarf(unit))
		g_clear_pointer(&unit, mc_elf_file_free);
	return unit;
}
