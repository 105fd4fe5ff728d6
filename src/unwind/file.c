/* SPDX-License-Identifier: MIT */
/*
 * The tables that only a module's section headers lead to, with a sorted index of each.
 *
 * A walk can't wait for another, which it may have interrupted. So each walk that finds no index
 * builds one, and all but the first to publish throw theirs away.
 */

#include "base/build-id.h"
#include "unwind/mips.h"
#include "unwind/module.h"
#include "unwind/system.h"

struct function {
	uintptr_t start;
	size_t offset;
};

struct index {
	struct mc_cfi_section section;
	struct function *functions;
	size_t count;
};

struct mc_unwind_file {
	struct mc_bytes mapping;
	struct index indexes[MC_FILE_TABLES];
};

static const char *const section_names[MC_FILE_TABLES] = {
	[MC_EH_FRAME] = ".eh_frame",
	[MC_DEBUG_FRAME] = ".debug_frame",
	[MC_PDR] = ".pdr",
};

static bool segment_is_loaded(const struct mc_unwind_tables *tables, struct mc_bytes image,
			      const ElfW(Phdr) * segment)
{
	struct mc_bytes stored = mc_bytes_part(image, segment->p_offset, segment->p_filesz);
	struct mc_bytes loaded = mc_module_from(tables, segment->p_vaddr).bytes;

	return stored.size == segment->p_filesz && loaded.size >= stored.size &&
	       !memcmp(stored.data, loaded.data, stored.size);
}

/* The path may name a newer file by now. With no build id to tell by, compare the code. */
static bool is_loaded_module(const struct mc_unwind_tables *tables, struct mc_bytes image)
{
	const ElfW(Ehdr) *header = mc_elf_header(image);
	const ElfW(Phdr) * segment, *end = tables->phdrs + tables->phnum;

	if (!header || !image.data || header->e_phnum != tables->phnum ||
	    memcmp(image.data + header->e_phoff, tables->phdrs, tables->phnum * sizeof(*end)) != 0)
		return false;
	for (segment = tables->phdrs; segment < end; segment++) {
		if (segment->p_type == PT_NOTE &&
		    mc_build_id_in(mc_cursor_over(mc_bytes_part(image, segment->p_offset,
								segment->p_filesz)),
				   segment->p_align)
			    .left)
			return segment_is_loaded(tables, image, segment);
	}
	for (segment = tables->phdrs; segment < end; segment++) {
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    !segment_is_loaded(tables, image, segment))
			return false;
	}
	return true;
}

static void find_section(struct mc_bytes image, const char *name, struct mc_cfi_section *found)
{
	const ElfW(Ehdr) *header = (const void *)image.data;
	struct mc_bytes table =
		mc_bytes_part(image, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr)));
	const ElfW(Shdr) *sections = (const void *)table.data, *names;
	size_t size = strlen(name) + 1;

	if (!table.size || header->e_shoff % sizeof(uintptr_t) ||
	    header->e_shstrndx >= header->e_shnum)
		return;
	names = &sections[header->e_shstrndx];
	for (const ElfW(Shdr) *section = sections; section < sections + header->e_shnum;
	     section++) {
		struct mc_bytes its_name =
			mc_bytes_part(image, names->sh_offset + section->sh_name, size);

		if (!its_name.size || memcmp(its_name.data, name, size) != 0 ||
		    section->sh_type == SHT_NOBITS || (section->sh_flags & SHF_COMPRESSED))
			continue;
		found->bytes = mc_bytes_part(image, section->sh_offset, section->sh_size);
		found->address = section->sh_addr;
		return;
	}
}

/* Lists at most `room` functions, or only counts them. One that the linker dropped starts at 0. */
static size_t list_functions(const struct mc_cfi_section *section, enum mc_file_table table,
			     struct function *functions, size_t room)
{
	size_t count = 0, offset = 0;

	do {
		struct mc_fde fde;
		uintptr_t start = 0;

		if (table == MC_PDR)
			start = mc_pdr_start(section->bytes, offset);
		else if (mc_fde_read(section, offset, &fde) && fde.size)
			start = fde.start;
		if (start && functions)
			functions[count] = (struct function){ start, offset };
		count += start != 0;
		offset = table == MC_PDR ? offset + MC_PDR_SIZE : mc_cfi_next(section, offset);
	} while (offset && offset < section->bytes.size && count < room);
	return count;
}

static void sift_down(struct function *heap, size_t count, size_t parent, struct function moved)
{
	for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
		child += child + 1 < count && heap[child + 1].start > heap[child].start;
		if (heap[child].start <= moved.start)
			break;
		heap[parent] = heap[child];
	}
	heap[parent] = moved;
}

/* A heap sort, because qsort allocates and recurses. */
static void sort_functions(struct function *functions, size_t count)
{
	for (size_t i = count / 2; i-- > 0;)
		sift_down(functions, count, i, functions[i]);
	while (count-- > 1) {
		struct function last = functions[count];

		functions[count] = functions[0];
		sift_down(functions, count, 0, last);
	}
}

static void build_index(struct index *index, struct mc_bytes image, enum mc_file_table table)
{
	size_t count;

	find_section(image, section_names[table], &index->section);
	if (!index->section.bytes.size)
		return;
	index->section.is_debug_frame = table == MC_DEBUG_FRAME;
	count = list_functions(&index->section, table, NULL, SIZE_MAX);
	index->functions = count ? mc_map_zeros(count * sizeof(struct function)) : NULL;
	if (!index->functions)
		return;
	index->count = count;
	list_functions(&index->section, table, index->functions, count);
	sort_functions(index->functions, count);
}

static bool has_search_table(const struct mc_unwind_tables *tables)
{
	const ElfW(Phdr) *segment = mc_module_segment(tables, PT_GNU_EH_FRAME);
	struct mc_cfi_section header;
	uintptr_t eh_frame, entry;

	if (!segment)
		return false;
	header = mc_module_from(tables, segment->p_vaddr);
	return mc_eh_frame_search(&header, UINTPTR_MAX, &eh_frame, &entry);
}

static struct mc_unwind_file *read_file(const struct mc_unwind_tables *tables)
{
	struct mc_unwind_file *file = mc_map_zeros(sizeof(*file));
	struct mc_bytes image = tables->image;
	size_t functions = 0;

	if (!file)
		return NULL;
	if (!image.data)
		image = file->mapping = mc_map_whole_file(tables->path);
	if (tables->image.data || is_loaded_module(tables, image)) {
		for (enum mc_file_table table = 0; table < MC_FILE_TABLES; table++) {
			if (table != MC_EH_FRAME || !has_search_table(tables))
				build_index(&file->indexes[table], image, table);
			functions += file->indexes[table].count;
		}
	}
	if (!functions) {
		mc_unmap(file->mapping.data, file->mapping.size);
		file->mapping.data = NULL;
	}
	return file;
}

static void release_file(struct mc_unwind_file *file)
{
	if (!file)
		return;
	for (struct index *index = file->indexes; index < file->indexes + MC_FILE_TABLES; index++)
		mc_unmap(index->functions, index->count * sizeof(struct function));
	mc_unmap(file->mapping.data, file->mapping.size);
	mc_unmap(file, sizeof(*file));
}

void mc_unwind_tables_release(struct mc_unwind_tables *tables)
{
	release_file(tables->file);
	if (tables->owns_image)
		mc_unmap(tables->image.data, tables->image.size);
	mc_unwind_tables_init(tables, 0, NULL, 0, NULL);
}

static const struct mc_unwind_file *file_of(struct mc_unwind_tables *tables)
{
	struct mc_unwind_file *published = __atomic_load_n(&tables->file, __ATOMIC_ACQUIRE), *own;

	if (published)
		return published;
	own = read_file(tables);
	if (__atomic_compare_exchange_n(&tables->file, &published, own, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return own;
	release_file(own);
	return published;
}

const struct mc_cfi_section *mc_file_search(struct mc_unwind_tables *tables,
					    enum mc_file_table table, uintptr_t address,
					    size_t *offset)
{
	const struct mc_unwind_file *file = file_of(tables);
	const struct index *index;
	size_t low = 0;

	if (!file)
		return NULL;
	index = &file->indexes[table];
	for (size_t high = index->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (index->functions[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	*offset = index->functions[low - 1].offset;
	return &index->section;
}
