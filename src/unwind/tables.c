/* SPDX-License-Identifier: MIT */
/* A module's segments, whether it is loaded in this process or only its file is. */
#include <sys/auxv.h>

#include "unwind/module.h"
#include "unwind/system.h"

#define NATIVE_CLASS (sizeof(uintptr_t) == 8 ? ELFCLASS64 : ELFCLASS32)
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB)

void mc_unwind_tables_init(struct mc_unwind_tables *tables, uintptr_t bias,
			   const ElfW(Phdr) * phdrs, unsigned int phnum, const char *path)
{
	tables->generation = 0;
	tables->bias = bias;
	tables->serial = 0;
	tables->phnum = phnum;
	tables->phdrs = phdrs;
	tables->path = path && *path ? path : "/proc/self/exe";
	tables->image = (struct mc_bytes){ NULL, 0 };
	tables->owns_image = false;
	tables->is_loader = bias && bias == getauxval(AT_BASE);
	tables->file = NULL;
}

const ElfW(Ehdr) * mc_elf_header(struct mc_bytes image)
{
	const ElfW(Ehdr) *header = (const void *)image.data;

	if (image.size < sizeof(*header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != NATIVE_CLASS || header->e_ident[EI_DATA] != NATIVE_ORDER ||
	    header->e_phentsize != sizeof(ElfW(Phdr)) || header->e_phoff % sizeof(uintptr_t) ||
	    !mc_bytes_part(image, header->e_phoff, header->e_phnum * sizeof(ElfW(Phdr))).size)
		return NULL;
	return header;
}

bool mc_unwind_tables_from_image(struct mc_unwind_tables *tables, struct mc_bytes image,
				 uintptr_t address, uint64_t offset)
{
	static uint32_t serials;
	const ElfW(Ehdr) *header = mc_elf_header(image);

	mc_unwind_tables_init(tables, 0, NULL, 0, NULL);
	for (unsigned int i = 0; header && i < header->e_phnum; i++) {
		const ElfW(Phdr) *phdrs = (const void *)(image.data + header->e_phoff);
		const ElfW(Phdr) *code = &phdrs[i];

		/* A mapping starts on a page boundary, which may be before its segment. */
		if (code->p_type != PT_LOAD || !(code->p_flags & PF_X) ||
		    offset >= code->p_offset + code->p_filesz)
			continue;
		tables->bias = address - offset + code->p_offset - code->p_vaddr;
		tables->serial = __atomic_add_fetch(&serials, 1, __ATOMIC_RELAXED);
		tables->phdrs = phdrs;
		tables->phnum = header->e_phnum;
		tables->image = image;
		return true;
	}
	return false;
}

/* Every process of one word size has the same vdso, and its section headers come last. */
static struct mc_bytes own_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	return (struct mc_bytes){ (const uint8_t *)header,
				  header ? header->e_shoff + header->e_shnum * sizeof(ElfW(Shdr))
					 : 0 };
}

bool mc_unwind_tables_open(struct mc_unwind_tables *tables, const char *path, uintptr_t address,
			   uint64_t offset)
{
	struct mc_bytes image;

	if (!strcmp(path, "[vdso]"))
		return mc_unwind_tables_from_image(tables, own_vdso(), address, 0);
	image = mc_map_whole_file(path);
	if (!mc_unwind_tables_from_image(tables, image, address, offset)) {
		mc_unmap(image.data, image.size);
		return false;
	}
	tables->owns_image = true;
	tables->is_loader =
		strstr(path, "/ld-linux") || strstr(path, "/ld.so.") || strstr(path, "/ld64.so.");
	return true;
}

const ElfW(Phdr) * mc_module_segment(const struct mc_unwind_tables *tables, uint32_t type)
{
	for (unsigned int i = 0; i < tables->phnum; i++) {
		if (tables->phdrs[i].p_type == type)
			return &tables->phdrs[i];
	}
	return NULL;
}

struct mc_cfi_section mc_module_around(const struct mc_unwind_tables *tables, uintptr_t address,
				       uint32_t flags)
{
	struct mc_cfi_section section = { { (const uint8_t *)"", 0 }, address, false };

	flags |= PF_R;
	for (unsigned int i = 0; i < tables->phnum; i++) {
		const ElfW(Phdr) *segment = &tables->phdrs[i];

		if (segment->p_type != PT_LOAD || (segment->p_flags & flags) != flags ||
		    address - segment->p_vaddr >= segment->p_filesz)
			continue;
		section.address = segment->p_vaddr;
		section.bytes.data = (const uint8_t *)(tables->bias + segment->p_vaddr);
		section.bytes.size = segment->p_filesz;
		if (tables->image.data)
			section.bytes =
				mc_bytes_part(tables->image, segment->p_offset, segment->p_filesz);
		break;
	}
	return section;
}

struct mc_cfi_section mc_module_from(const struct mc_unwind_tables *tables, uintptr_t address)
{
	struct mc_cfi_section section = mc_module_around(tables, address, 0);
	size_t skipped = address - section.address;

	section.bytes = mc_bytes_part(section.bytes, skipped, section.bytes.size - skipped);
	section.address = address;
	return section;
}
